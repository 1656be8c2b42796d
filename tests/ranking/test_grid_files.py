import pytest


@pytest.mark.parametrize(
    "text",
    [
        "model,x,y\na,0.9,0.7\nb,0.5,0.3\n",
        "\ufeffModel;x;y\r\na;0,9;0,7\r\nb;0,5;0,3\r\n",
        'model,x,y\na,"0,900","0,700"\nb,"0,500","0,300"\n',
        "model,x,y\na,90%,70 %\nb,50.0%,30%\n",
        "model;x (%);y\na;90;0,7\nb;50,0;0,3\n",
        "Model scores, March\n\nSource: us,,\nModel/adapter,x ↑,y ↑\na,0.9,0.7\nb,0.5,0.3\n",
        "Scores, March\n,x,y\na,0.9,0.7\nb,0.5,0.3\n",
        ",model,x,y\n0,a,0.9,0.7\n1,b,0.5,0.3\n",
        "Rank,Org,Model,Params (B),x,y,Average ⬆️\n1,O,a,7,0.9,0.7,0.8\n2,P,b,70,0.5,0.3,0.4\n",
        "model,x,y\na,0.9*,0.7 ± 0.02\nb,.5,3e-1\nAverage,0.7,0.5\n",
        "model,x,y,z\na,0.9,0.7,-\nb,0.5,0.3,NaN\nc,,n/a,—\n",
        "model,2023,2024\na,0.9,0.7\nb,0.5,0.3\n",
    ],
)
def test_grids_as_people_save_them(text, grid, ranked):
    document = ranked(grid(text))
    assert document["values"] == pytest.approx({"a": 0.8, "b": 0.4})
    assert (document["rule"], len(document["scenarios"])) == ("mean-score", 2)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("1,234", "999.5"), 1234),
        (("1,234", "999,5"), 1.234),
        (("1.234,5", "9,5"), 1234.5),
        (("1 234", "9"), 1234),
    ],
)
def test_other_cells_settle_what_a_comma_means(cells, expected, grid, ranked):
    assert ranked(grid("model;x\na;{}\nb;{}\n".format(*cells)))["values"]["a"] == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("model,x\na,0.5\nb,oops\n", ["row 3", "'oops'", "column 'x'", "leave the cell empty"]),
        ("model,x\na,0.5\nb,inf\n", ["row 3", "'inf'"]),
        ("model,x\na,0.5\nb,1e999\n", ["row 3", "not a number"]),
        ("model,x\na,0.5\nb,1.2.3\n", ["row 3", "not a number"]),
        ("model,x\na,0.5\nb,-1\n", ["row 3", "no score"]),
        ("model,x\na,50%\nb,0.4\n", ["row 3", "column 'x'", "% sign"]),
        ("model;x\na;1,234\nb;987\n", ["row 2", "1234 or 1.234"]),
        ("model;x\na;1.234\nb;9,5\n", ["row 2", "1234 or 1.234"]),
        ("model,x\na,0.5\nb,0.4\na,0.3\n", ["row 4", "also in row 2", "rename"]),
        ("model,scenario,value\na,x,0.5\na,y,0.4\n", ["row 3", "pivot"]),
        ("model,x\na,0.5\n,0.4\n", ["row 3", "name the model"]),
        ("benchmark,a,b\nboolq,0.5,0.4\n", ["transpose"]),
        ("a,0.5,0.4\nb,0.3,0.2\n", ["no row of column names"]),
        ("model,x\n", ["no column of scores"]),
        ("model,x,y\na,0,5,0,4\n", ["row 2", "quotes"]),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_place(text, words, grid, refused):
    message = refused(grid(text))
    assert [word for word in words if word not in message] == []


def test_an_aggregate_is_left_out_aloud_unless_it_is_weighted_or_ignored(grid, ranked):
    path = grid("model,Mean win rate,x,y\na,1,0.9,0.7\nb,0,0.5,0.3\n")
    assert "'Mean win rate' sums up" in ranked(path)["stderr"]
    quiet = ranked(path, "--ignore", "mean_win_rate")
    assert (quiet["scenarios"], quiet["stderr"]) == (["x", "y"], "")
    assert len(ranked(path, "--weight", "Mean win rate=1")["scenarios"]) == 3


@pytest.mark.parametrize(("models", "scenarios"), [(10, ["x", "y"]), (4, ["index9", "x", "y"])])
def test_an_aggregate_by_any_name_is_noticed(models, scenarios, grid, ranked):
    pairs = [(n / 10, n * 7 % 10 / 10) for n in range(models)]
    rows = "".join(f"m{n},{(x + y) / 2:.3f},{x},{y}\n" for n, (x, y) in enumerate(pairs))
    document = ranked(grid("model,index9,x,y\n" + rows))
    assert document["scenarios"] == scenarios
    assert "'index9'" in document["stderr"]


def test_near_copies_of_a_scenario_are_not_taken_for_an_aggregate(grid, ranked):
    rows = "".join(f"m{n},{n / 10},{n / 10 + 0.01},{n / 10 + 0.005}\n" for n in range(10))
    assert ranked(grid("model,x,y,z\n" + rows))["warnings"] == []


def test_ignoring_passes_over_a_broken_column_and_catches_a_typo(grid, ranked, refused):
    path = grid("model,boolq,notes\na,0.9,3\nb,0.5,see above\n")
    assert ranked(path, "--ignore", "Notes")["scenarios"] == ["boolq"]
    assert "did you mean 'boolq'" in refused(path, "--ignore", "notes", "--ignore", "bolq")
    assert "no scenario" in refused(path, "--ignore", "notes", "--ignore", "boolq")


def test_a_name_means_its_own_column_where_others_resemble_it(grid, ranked):
    path = grid("model,C,C#,C++,F1 (%),F1 (s)\na,1,1,1,1,1\nb,0,0,0,0,0\n")
    assert ranked(path, "--ignore", "C", "--ignore", "F1 (s)")["scenarios"] == ["C#", "C++", "F1 (%)"]


def test_directions(grid, ranked):
    rows = "a,0.9,0.7\nb,0.5,0.3\n"
    assert list(ranked(grid("model,x,y\n" + rows), "--lower-is-better")["values"]) == ["b", "a"]
    assert list(ranked(grid("model,x ↓,y (lower is better)\n" + rows))["values"]) == ["b", "a"]
    assert ranked(grid("model,x ↑,y\n" + rows), "--lower-is-better")["values"] == {"a": 0.5, "b": 0.5}
    assert ranked(grid("model,x,y\n" + rows), "--lower", "y")["values"] == {"a": 0.5, "b": 0.5}
    assert "Higher is taken as better in 'latency'" in ranked(grid("model,x,latency\n" + rows))["stderr"]
    by_name = ranked(grid("model,x,y\n" + rows, "our_toxicity.csv"))
    assert list(by_name["values"]) == ["b", "a"]
    assert "Lower is taken as better" in by_name["stderr"]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("model,x,y\na,0.9,70\nb,0.5,80\n", "scales"),
        ("model,x,y\na,8.1,70\nb,7.5,80\n", "scales"),
        ("model,x ↑,y ↓\na,0.9,0.1\nb,0.5,0.2\n", "direction"),
        ("model,x (s) ↓,y (ms) ↓\na,3,4\nb,5,6\n", "unit"),
    ],
)
def test_unlike_scales_are_never_averaged(text, why, grid, ranked, refused):
    document = ranked(grid(text))
    assert document["rule"] == "mean-win-rate"
    assert why in document["stderr"]
    assert "rule" not in [change["kind"] for change in document["leader_changes"]]
    assert why in refused(grid(text), "--by", "mean-score")


def test_a_stated_unit_lets_far_apart_columns_be_averaged(grid, ranked):
    assert ranked(grid("model,x (s) ↓,y (s) ↓\na,0.2,40\nb,0.4,20\n"))["values"] == {"b": 10.2, "a": 20.1}


def test_errors_and_counts_are_not_scenarios(grid, ranked):
    board = grid(
        ",win_rate,standard_error,n_wins,n_wins_base,n_total,avg_length,length_controlled_winrate\n"
        "brief,20,1.1,160,640,800,900,35\nlong,30,1.4,240,560,805,2500,25\n"
    )
    assert ranked(board)["values"] == {"brief": 35, "long": 25}
    assert ranked(grid("model,arc,arc_stderr\na,0.6,0.01\nb,0.5,0.2\n"))["values"] == {"a": 0.6, "b": 0.5}
