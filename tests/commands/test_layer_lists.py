"""Lists of layers in SCALE-Sim's forms, as people and spreadsheets save them."""

import os
from pathlib import Path

import pytest
from conftest import catena, figures

HEADING = "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, Strides,\n"
LAYERS = "first, 20, 12, 3, 2, 4, 8, 2,\nsecond, 1, 1, 1, 1, 1200, 10, 1,\n"
CLEAN = HEADING + LAYERS
MACS = [("first", 9 * 6 * 3 * 2 * 4 * 8), ("second", 1200 * 10)]


def macs_of(text):
    Path("list.csv").write_bytes(text.encode())
    return [(layer["name"], layer["macs"]) for layer in figures("run", "list.csv", "--timing-only")["layers"]]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        LAYERS,
        "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(", ", ",\t"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(" 20;", "20,0;"),
        "My network,2027\n\n" + HEADING + ",,,,\nStage 1,\n# a note, with 3, 4\n" + LAYERS + "\n\n",
        CLEAN.replace(",\n", "\n").replace("1200", '"1,200"').replace("20,", "20.0,", 1),
        CLEAN.replace("1200", "1.200E+03") + "Total:, 21, 13, 4, 3, 1204, 18, 3,\n",
        CLEAN.replace("IFMAP Height", "IFMAP Width").replace("2,\n", "2,,,110,#dw\n"),
        "Strides,Layer,Filters,Channels,Filter Width,Filter Height,IFMAP Width,IFMAP Height\n"
        "2,first,8,4,2,3,12,20\n1,second,10,1200,1,1,1,1",
    ],
    ids=range(13),
)
def test_a_list_reads_the_same_however_it_was_saved(text):
    assert macs_of(text) == MACS


def test_products_and_depthwise_layers_are_counted_as_scale_sim_counts_them():
    assert macs_of("Layer,M,N,K,\n1,5,6,7,\n") == [("1", 5 * 6 * 7)]
    assert macs_of(HEADING + "Conv_DP, 10, 10, 3, 3, 6, 2, 1,") == [("Conv_DP", 8 * 8 * 9 * 6 * 2)]


def test_a_layer_costs_what_its_convolution_does_and_passes_the_cross_check():
    Path("list.csv").write_text(CLEAN)
    listed = figures("run", "list.csv", "--check", "cpu")
    alone = figures("conv", "--input", "1x4x20x12", "--weights", "8x4x3x2", "--stride", "2")
    assert listed["layers"][0]["cycles"] == alone["cycles"]
    assert listed["checks"]["cpu"]["max_error"] < 1e-4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "it is empty"),
        (HEADING.encode(), "lists no layers"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace(" 12,", " 1.5,").encode(), "line 2: IFMAP Width must be a whole number"),
        (CLEAN.replace(" 10, 1,", "").encode(), "line 3: Num Filter is missing"),
        (CLEAN.replace("1200", "1.000").encode(), "line 3: Channels: '1.000' may be 1 or 1000"),
        (CLEAN.replace("second", '"second').encode(), "after line 2 is never closed"),
        (CLEAN.replace(" Channels,", "").encode(), "line 1: there is no column Channels"),
        ((CLEAN + "third;1;1;1;1;1;1;1\n").encode(), "line 4: Channels is missing"),
        (CLEAN.replace("1200, 10", "4000000000, 4000000000").encode(), "line 3"),
        (b"Layer,M,N,K,Sparsity\na,4,4,4,2:4", "line 2: the sparsity is 2:4"),
    ],
    ids=range(11),
)
def test_a_bad_list_is_refused_with_its_line_and_cause(text, cause):
    Path("list.csv").write_bytes(text)
    done = catena("run", "list.csv")
    assert done.returncode == 2
    assert "list.csv: " in done.stderr
    assert cause in done.stderr


@pytest.mark.skipif("CATENA_TEST_DATA" not in os.environ, reason="needs $CATENA_TEST_DATA")
@pytest.mark.parametrize(
    ("name", "layers"),
    [("Resnet50", 54), ("mobilnet_paper", 28), ("NCF_recommendation", 8), ("dlrm_fwd", 8), ("gemm_NCF", 12)],
)
def test_published_lists_have_all_their_layers(name, layers):
    path = Path(os.environ["CATENA_TEST_DATA"], "data", "topologies", f"{name}.csv")
    assert len(figures("run", path, "--timing-only")["layers"]) == layers
