import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--mode",
        choices=["embedded", "cluster"],
        default="embedded",
        help="What the shared suites run against.",
    )


@pytest.fixture(scope="session")
def mode(request):
    return request.config.getoption("--mode")
