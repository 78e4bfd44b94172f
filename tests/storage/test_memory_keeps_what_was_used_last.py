from deeptag.storage.memory import Memory


def test_the_least_recently_used_make_room_and_the_newest_always_stays():
    memory = Memory(10)

    def kept():
        return [key for key in "abcd" if memory.get(key)]

    memory.put("a", "first", 4)
    memory.put("b", "second", 4)
    assert memory.of("a", lambda: "made again") == "first"
    memory.put("c", "third", 4)
    assert kept() == ["a", "c"]
    memory.put("c", "replaced", 6)
    assert kept() == ["a", "c"]
    memory.put("d", "too large", 11)
    assert kept() == ["d"]
    memory.forget("d")
    memory.put("a", "first", 5)
    memory.put("b", "second", 5)
    assert kept() == ["a", "b"]
