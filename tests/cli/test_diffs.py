import re

from hypothesis import given
from hypothesis import strategies as st

from rewrite_engine.cli.diffs import unified_diff

listings = st.lists(st.integers(0, 25).map("line {}\n".format), max_size=40)


def patched(before, diff):
    result, position = [], 0
    for line in diff[2:]:
        if header := re.fullmatch(r"@@ -(\d+),(\d+) \+\d+,\d+ @@", line):
            start = int(header[1]) - bool(int(header[2]))
            result, position = result + before[position:start], start
            continue
        if line[0] != "+":
            assert before[position] == f"{line[1:]}\n"
            position += 1
        if line[0] != "-":
            result.append(f"{line[1:]}\n")
    return result + before[position:]


@given(listings, listings)
def test_the_diff_turns_one_listing_into_the_other(before, after):
    diff = list(unified_diff(before, after))
    assert patched(before, diff) == after
    assert bool(diff) == (before != after)


def test_a_long_listing_with_many_changes_shows_only_those():
    before = [f"v{index}\n" for index in range(60_000)]
    diff = list(unified_diff(before, before[::2]))
    assert [line for line in diff[2:] if line[0] in "+-"] == [f"-v{index}" for index in range(1, 60_000, 2)]
