from memidx.core.patches import patched_files


def test_a_patch_names_added_changed_moved_and_deleted_files():
    lines = ["*** Add File: a b.py ", "+*** Add File: quoted", "*** Update File: old", "*** Move to: new"]
    patch = "\r\n".join([*lines, "*** Delete File: gone", "*** Add File: ", "*** End Patch"])
    assert patched_files(patch) == ["a b.py", "old", "new", "gone"]
