from dataclasses import replace

import pytest

from editgauge.suites.loading import load_suite
from editgauge.suites.saving import save_suite
from tests.fakes import material_suite


@pytest.mark.parametrize("copy", [False, True])
def test_part_of_a_suite_loads_as_the_same_tasks(tmp_path, copy):
    material_suite(tmp_path / "whole")
    (tmp_path / "whole/suite.toml").write_text('[mask]\nedit = "black"\n[families]\nx = ["wood"]')
    whole = load_suite(tmp_path / "whole")
    part = replace(whole, tasks=whole.tasks[1:])
    save_suite(part, tmp_path / "part", copy_files=copy)
    if copy:
        (tmp_path / "whole").rename(tmp_path / "gone")
    again = load_suite(tmp_path / "part")
    assert again.digest == part.digest
    assert [task.tags for task in again.tasks] == [task.tags for task in part.tasks]
    assert (again.name, again.families) == ("whole", {"x": ("wood",)})


def test_masks_derived_from_parse_maps_stay_derived(shared_data, tmp_path):
    layouts = [file.parent for file in (shared_data / "tryon-layouts").glob("*/test_pairs.txt")]
    suite = load_suite(min(layouts))
    assert any(task.mask_is_derived for task in suite.tasks)
    assert load_suite(save_suite(suite, tmp_path)).digest == suite.digest
