"""A small input for each format, its faults, and any bytes at all."""

import json
import tracemalloc
import warnings
import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from shapelearn._errors import DataWarning, InputError
from shapelearn._io import read, read_index_table

GAP = [np.nan] * 3
FLAT = [[1, 2], [4, 5], [7, 8.5]]
SOLID = [[1, 2, 3], [4, 5, 6], [7, 8.5, 9]]
DAMAGED = [SOLID[0], GAP, SOLID[2]]
ROWS_2D, ROWS_3D = "1 2\n4 5\n7 8.5\n", "1 2 3\n4 5 6\n7 8.5 9\n"
MARKUP = {"coordinateSystem": "RAS", "controlPoints": [{"position": point} for point in SOLID]}
SAMPLES = {
    "tps": (f"Wings\n lm = 3\n{ROWS_2D}\nCURVES=1\nPOINTS=2\n0 0\n1 1\nid=a\nNUM=4\nscale=1\n", FLAT),
    "tps 3d": ("lm=3\ta\n1\t2\t3\nNA NA NA\n7 8.5 9\n", DAMAGED),
    "nts": ('" note\n1 1L 6L 0\na x1 x2 x3\ny1 y2 y3 1 4 7 2 5\n8.5', FLAT),
    "nts inline": ("1 1B 9 1 -9 dim=3\na 1 2 3 -9.0 -9 -9 7 8.5 9", DAMAGED),
    "nts trailing": ("1 1E 6 0\n1 2 4 5 7 8.5 a", FLAT),
    "nts single": (f"1 3 2 0 DIM=2\n{ROWS_2D}", FLAT),
    "dta": (
        f"'note\n1 1L 9 1 9999 Dim=3\n\nskull one\n\n{ROWS_3D}".replace("4 5 6", "9999 9999 9999"),
        DAMAGED,
    ),
    "morphologika": (
        "[Individuals]\n1\n[landmarks]\n3\n[dimensions]\n3\n[groups]\nm 1\n[names]\na\n[labels]\nsex age\n"
        f"[labelvalues]\nf 3\n[rawpoints]\n'a\n{ROWS_3D}[polygons]\n1 2 3\n[wireframe]\n1 2\n",
        SOLID,
    ),
    "fcsv": (
        "# Markups fiducial file version = 5.6\n# CoordinateSystem = 1\n# columns = id,x,y,z,label\n"
        '1,-1,-2,3,"a,b"\r,2,0\n2,-4,-5,6,c\r,2,0\n3,-7,-8.5,9,d\r,2,0\n',
        SOLID,
    ),
    "json": (json.dumps({"markups": [MARKUP]}, indent=1), SOLID),
    "idav": ("Version 1.0\n3\nS000 1 2 3\nS001 9999 9999 9999\nC000-000 7 8.5 9\n", DAMAGED),
    "ibug": (f"version: 1\nn_points: 3\n{{\n{ROWS_2D}}}\n", FLAT),
    "meshlab": (
        '<!DOCTYPE PickedPoints>\n<PickedPoints>\n<point y="2" x="1" z="3" name="a"/>\n<point active="0" '
        'x="0" y="0" z="0" name="b"/>\n<point z="9" x="7" y="8.5" active="1" name="c"/>\n</PickedPoints>',
        DAMAGED,
    ),
    "dlib": (
        '<?xml version="1.0" encoding="ISO-8859-1"?>\n<dataset><images><image file="á.jpg"><box>\n<part name="10" '
        'x="7" y="8.5"/><part name="01" x="1" y="2"/><part name="2" x="4" y="5"/>\n</box></image></images></dataset>',
        FLAT,
    ),
    "amira": (
        f"# Avizo 3D ASCII 3.0\ndefine Markers 3\nMarkers {{ float[3] Coordinates }} @1\n@1\n{ROWS_3D}",
        SOLID,
    ),
    "stereomorph": (
        "<shapes type=list>\n<scaling type=vector >0.5</scaling>\n<landmarks.pixel nrow=3 >\nthe tip\t2\t4\n"
        "b\t8\t10\nc\t14\t17\n</landmarks.pixel>\n<landmarks.scaled>\nb\t4\t-5\n</landmarks.scaled>\n"
        "<curves.pixel>\n<edge>\n1\t1\n2\t2\n</edge>\n</curves.pixel>\n</shapes>",
        FLAT,
    ),
    "morphoj": (
        "Id\tSite\t" + "\t".join(f"RawCoord{n}" for n in range(1, 7)) + "\na\tb c\t1\t2\t4\t5\t7\t8.5",
        FLAT,
    ),
    "deeplabcut": (
        "scorer,,,s,s,s,s,s,s\nbodyparts,,,a,a,b,b,c,c\ncoords,,,x,y,x,y,x,y\nlabeled,v,1.png,1,2,4,5,7,8.5\n",
        FLAT,
    ),
    "wide": ("id,label,x1,y1,x2,y2,x3,y3\na,b,1,2,4,5,7,8.5\n", FLAT),
    "long": ("id;landmark;x;y\na;1;1;2\na;2;4;5\na;3;7;8,5\n", FLAT),
    "bare": (ROWS_3D, SOLID),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_formats_are_told_by_content(saved, name):
    text, points = SAMPLES[name]
    for content in (text, text.replace("\n", "\r\n").encode("utf-16")):
        assert_array_equal(read(saved(content, "file.dat")).coordinates, [points])


def test_morphologika_labels(saved):
    specimens = read(saved(SAMPLES["morphologika"][0]))
    assert specimens.table.to_dict("list") == {"group": ["m"], "sex": ["f"], "age": ["3"]}
    assert specimens.wireframe.tolist() == [[0, 1]]


def test_several_markups_need_a_choice(saved):
    path = saved(json.dumps({"markups": [{"type": "Line", "controlPoints": []}, MARKUP]}))
    with pytest.raises(InputError, match=r"--markup: 1 \(Line\), 2"):
        read(path)
    assert_array_equal(read(path, markup="2").coordinates, [SOLID])


def test_fcsv_status(saved):
    with pytest.warns(DataWarning, match="missing: c"):
        assert_array_equal(read(saved(SAMPLES["fcsv"][0].replace("c\r,2", "c\r,0"))).coordinates, [DAMAGED])


@pytest.mark.parametrize(
    ("fields", "ids", "warning"),
    [
        (["ID=0", "ID=1"], ["0", "1"], None),
        (["ID=0\nIMAGE=C:\\my wings\\a.JPG", "ID=0\nIMAGE=IMAGE=b.tif"], ["a", "b"], None),
        (["ID=0", "ID=0"], ["1", "2"], "counter that repeats"),
        (["ID=a", "ID=a"], ["a", "a"], "duplicate ids: a"),
        (["ID=a", "IMAGE=b.jpg"], ["a", "b"], "no id for 1 specimen"),
    ],
)
def test_tps_ids(saved, recwarn, fields, ids, warning):
    assert read(saved("".join(f"LM=3\n{ROWS_2D}{text}\n" for text in fields))).ids == ids
    assert [warning in str(caught.message) for caught in recwarn] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("tps", "4 5", "4 5 6", "line 4, specimen 'a': expected 2 coordinates"),
        ("tps", "4 5", "4 five", "line 4, specimen 'a': expected a number"),
        ("tps", "4 5\n", "", "line 2, specimen 'a': expected 3 rows .* found 2"),
        ("tps", "CURVES=1", "CURVES=2", "expected 2 curves"),
        ("tps", "scale=1", "scale=big", "a number after SCALE="),
        ("tps", "NUM=4", "SCALE=2", "two different SCALE"),
        ("tps", "Wings", "1 2", "line 1: expected LM="),
        ("tps", "= 3", "= 99999999999", "the limit is 100,000"),
        ("nts", "1L 6L", "99999999L 299999L", "line 2: expected .* but found 13"),
        ("nts single", "3 2 0", "6 1 0", "one column"),
        ("morphologika", "]\n1\n[landmarks]", "]\n99999999\n[landmarks]", "expected 99,999,999 names"),
        ("morphologika", "4 5 6", "4 5", "line 18, specimen 'a': expected 3 coordinates"),
        ("fcsv", "= 1", "= 2", "RAS or LPS"),
        ("idav", "\n3\n", "\n4\n", "line 2: expected 4 points"),
        ("ibug", ": 3", ": 2", "expected 2 points"),
        ("amira", "ASCII", "BINARY", "binary"),
        ("meshlab", "PickedPoints>\n<Pi", 'PickedPoints [<!ENTITY a "b">]>\n<Pi', "entities"),
        ("stereomorph", "</shapes>", "", "ends before </shapes>"),
    ],
)
def test_faults_are_named_without_allocating_what_is_claimed(saved, name, old, new, message):
    path = saved(SAMPLES[name][0].replace(old, new))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=f"data.txt.*{message}"):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()


def test_files_that_are_no_data(saved, tmp_path):
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2**23)
    for path, message in [
        (tmp_path / "big.xlsx", "would expand"),
        (saved(b"PK\x03\x04 cut short", "cut.xlsx"), "not a readable XLSX"),
        (saved(b"\x89PNG\r\n\x1a\n\0\0", "image.png"), "binary"),
        (saved('{"markups":' + "[" * 100_000, "deep.json"), "not valid JSON"),
        (tmp_path / "absent.tps", "no such file"),
    ]:
        with pytest.raises(InputError, match=message):
            read(path)


PIECES = [
    *"\n\r\t ,;\"'=#[]<>{}-.0²\0",
    "",
    "NA",
    "1e999",
    "9" * 5000,
    "x",
    "z1",
    "LM=0\n",
    "POINTS=0\n",
    "\n\n",
]
OPTIONS = [
    {},
    {"dimensions": 3},
    {"layout": "transposed"},
    {"landmark_count": 3},
    {"id_column": "1"},
    {"missing_code": 1},
]


@st.composite
def damaged_files(draw):
    data = draw(st.sampled_from([text for text, _ in SAMPLES.values()])).encode()
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(data)))
        end = start + draw(st.sampled_from([0, 1, 2, 5, 20, 1000]))
        patch = st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=3) | st.just(2 * data[start:end])
        data = data[:start] + draw(patch) + data[end:]
    return data


@settings(
    max_examples=500, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(damaged_files() | st.binary(max_size=30), st.sampled_from(OPTIONS))
def test_any_bytes_give_specimens_or_a_clear_error(saved, data, options):
    path, sound = saved(data), saved(SAMPLES["wide"][0], "sound.csv")
    for job in (
        lambda: read(path, **options).coordinates,
        lambda: read(sound, sheet=path).coordinates,
        lambda: read_index_table(path),
    ):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)
            try:
                values, message = job(), path.name
            except InputError as error:
                values, message = [0], str(error)
        assert path.name in message
        assert len(values)
        assert not np.isinf(values).any()
