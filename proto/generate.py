"""Write the Python stubs for the contracts: python proto/generate.py"""

import sys
import tempfile
from pathlib import Path

from grpc_tools import protoc

PROTO = Path(__file__).parent
STUBS = PROTO.parent / "services" / "deeptag" / "rpc" / "v1"


def generated():
    """Each stub's text by its file name."""
    with tempfile.TemporaryDirectory() as folder:
        options = [f"-I{PROTO}", f"--python_out={folder}", f"--pyi_out={folder}"]
        if protoc.main(["protoc", *options, *map(str, sorted(PROTO.rglob("*.proto")))]):
            sys.exit(1)
        # protoc takes a module's name from the contract's path, and the stubs live one package deeper.
        return {
            stub.name: stub.read_text()
            .replace("from deeptag.v1 ", "from deeptag.rpc.v1 ")
            .replace("'deeptag.v1.", "'deeptag.rpc.v1.")
            for stub in Path(folder).rglob("*_pb2.*")
        }


if __name__ == "__main__":
    for name, text in generated().items():
        (STUBS / name).write_text(text)
