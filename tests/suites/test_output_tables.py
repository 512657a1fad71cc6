import pytest

from editgauge.core.errors import InputError
from editgauge.suites.loading import load_suite
from editgauge.suites.outputs import load_systems

INDEX = """scene,model,input,mask,output,seconds,room
01,new,img/a.png,m.png,img/a.png,3,hall
01,old,img/a.png,m.png,m.png,4,hall
02,New,img/a.png,m.png,m.png,3,den
"""


def paired(system):
    return {key: file.name for key, file in system.files.items()}


@pytest.mark.parametrize("given", ["", "index.csv"])
def test_one_table_is_both_suite_and_outputs(write_suite, given):
    path = write_suite(INDEX, name="index.csv") / given
    suite = load_suite(path)
    assert (suite.name, suite.axes) == ("rooms", ("room",))
    assert [task.id for task in suite.tasks] == ["01", "02"]
    new, old = load_systems(path, suite)
    assert (new.name, paired(new)) == ("new", {("01", 0): "a.png", ("02", 0): "m.png"})
    assert (old.name, paired(old)) == ("old", {("01", 0): "m.png"})
    assert load_systems({"old": old.path}, suite) == (old,)
    with pytest.raises(InputError, match="several systems"):
        load_systems(f"other={path}", suite)
    with pytest.raises(InputError, match="already that of"):
        load_systems([path, path], suite)


def test_rows_of_one_task_must_agree(write_suite):
    folder = write_suite(INDEX + "02,old,m.png,m.png,m.png,3,den\n", name="index.csv")
    with pytest.raises(InputError, match=r"index\.csv:5: input is 'm\.png', but index\.csv:4"):
        load_suite(folder)


def test_seeds_strays_and_absent_files(write_suite):
    suite = load_suite(write_suite("id,source\na,img/a.png\n"))
    rows = "id,seed,output\nA,1,m.png\na,2,gone.png\nz,1,m.png\n"
    [system] = load_systems(write_suite(rows, name="v2.csv") / "v2.csv", suite)
    assert (system.name, system.seeds, paired(system)) == ("v2", (1, 2), {("a", 1): "m.png"})
    assert [warning[-9:] for warning in system.warnings[1:]] == ["v2.csv:4.", "v2.csv:3."]


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ("id,output\na,m.png\na,img/a.png", "second output"),
        ("id,seed,output\na,one,m.png", "whole number"),
        ("id,seed,output\na,1,m.png\na,,m.png", "whole number"),
        ("id,system,output\na,,m.png", "names no system"),
        ("id,output\nz,m.png", "no row of"),
        ("id,source\na,m.png", "does not list outputs"),
    ],
)
def test_faults(write_suite, rows, fault):
    suite = load_suite(write_suite("id,source\na,img/a.png\n"))
    with pytest.raises(InputError, match=fault):
        load_systems(write_suite(rows, name="v2.csv") / "v2.csv", suite)


def test_a_table_without_ids_takes_them_from_the_inputs(shared_data):
    index = shared_data / "tryon-idm-vton-wild" / "index.csv"
    suite = load_suite(index)
    [system] = load_systems(index, suite)
    assert len(suite.tasks) == len(set(system.files.values())) == 32
