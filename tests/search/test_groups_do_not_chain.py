from hypothesis import given, settings
from hypothesis import strategies as st

from deeptag.search.duplicates.grouping import groups_of

links = st.lists(
    st.tuples(st.integers(0, 9), st.integers(0, 9)).filter(lambda link: link[0] != link[1]), max_size=15
)


def test_a_row_of_overlapping_crops_is_not_one_group():
    assert groups_of([], [(n, n + 1) for n in range(5)], [], size=lambda image: 1) == [[1, 0, 2], [3, 4]]


def test_crops_that_do_not_overlap_meet_at_their_master():
    assert groups_of([(3, 4)], [(1, 0), (2, 0), (4, 0)], [], size=lambda image: 1) == [[0, 1, 2, 3, 4]]


@settings(derandomize=True, database=None, deadline=None)
@given(copies=links)
def test_every_member_matches_its_centre_directly(copies):
    for centre, *others in groups_of([], copies, [], size=lambda image: image):
        assert all((centre, other) in copies or (other, centre) in copies for other in others)


@settings(derandomize=True, database=None, deadline=None)
@given(certain=links, copies=links, apart=links)
def test_groups_are_disjoint_and_never_hold_two_images_declared_apart(certain, copies, apart):
    groups = groups_of(certain, copies, apart, size=lambda image: image)
    members = [member for group in groups for member in group]
    assert len(members) == len(set(members))
    assert not any({a, b} <= set(group) for a, b in apart for group in groups)
