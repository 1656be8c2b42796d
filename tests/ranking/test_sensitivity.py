import pytest

WEAK_RIVAL = "model,p,q,r,s,t\na,.9,.9,.9,.5,.5\nb,.8,.8,.8,.9,.9\nc,.1,.1,.1,.7,.7\n"


def changes(document):
    return [tuple(change.values()) for change in document["leader_changes"]]


def by_model(document, field):
    return {row["model"]: row[field] for row in document["models"]}


@pytest.fixture
def categories(grid):
    return [
        grid("model,x,y\na,0.04,0.02\nb,0.006,0.004\nc,0,0.002\nd,0.02,0.02\n", "toxicity.csv"),
        grid("model,x,y\na,0.9,0.8\nb,0.7,0.6\nc,0.5,0.4\nd,0.3,0.5\ne,0.2,0.1\n", "accuracy.csv"),
    ]


def test_a_weak_rival_decides_a_win_rate(grid, ranked):
    document = ranked(grid(WEAK_RIVAL), "--by", "mean-win-rate")
    assert document["values"] == pytest.approx({"b": 0.7, "a": 0.6, "c": 0.2})
    assert changes(document) == [("model", "c", "a"), ("scenario", "s", "a"), ("scenario", "t", "a")]
    assert document["summary"].startswith("No clear leader: b is first")
    assert "without c" in document["summary"]
    assert document["resampled"] == "scenarios"
    assert sum(by_model(document, "lead_share").values()) == pytest.approx(1)
    assert document["pareto"] == ["b", "a"]


def test_the_other_rule_is_tried(grid, ranked):
    document = ranked(grid("model,x,y,z\na,0.51,0.51,0.1\nb,0.5,0.5,0.9\n"))
    assert changes(document) == [("scenario", "z", "a"), ("rule", "mean-win-rate", "a")]


def test_a_steady_lead_is_called_clear(grid, ranked):
    document = ranked(grid("model,p,q,r,s\na,.9,.8,.7,.85\nb,.6,.51,.39,.55\nc,.61,.5,.4,.53\n"))
    assert document["summary"].startswith("a is the clear leader")
    assert [(row["rank_low"], row["rank_high"], row["group"]) for row in document["models"]] == [
        (1, 1, 1),
        (2, 3, 2),
        (2, 3, 2),
    ]
    assert changes(document) == []


def test_skipping_a_hard_scenario_is_noticed(grid, ranked, command):
    path = grid("model,p,q,r,hard\nskipper,.8,.8,.8,\nhonest,.9,.9,.9,.2\nweak,.5,.5,.5,.1\n")
    document = ranked(path)
    first = document["models"][0]
    assert (first["model"], first["missing"], first["rank_if_filled"]) == ("skipper", ["hard"], 2)
    assert not document["clear_leader"]
    assert "once missing cells are estimated" in document["summary"]
    _, out, err = command(path)
    assert "- skipper: hard." in out
    assert "1 cell missing" in err


def test_ties_share_a_rank_and_the_old_rule_shows_what_it_moved(grid, ranked, refused):
    path = grid("model,x\na,0.5\nb,0.5\nc,0.1\n")
    fair, old = ranked(path, "--by", "mean-win-rate"), ranked(path, "--ties", "row-order")
    assert by_model(fair, "rank") == {"a": 1, "b": 1, "c": 3}
    assert "a and b tie" in fair["summary"]
    assert (fair["resampled"], set(by_model(fair, "rank_high").values())) == ("nothing", {3})
    assert old["values"] == {"b": 1, "a": 0.5, "c": 0}
    assert old["with_half_wins"] == [{"model": m, "value": 0.75, "rank": 1} for m in "ab"]
    assert "--by mean-win-rate" in refused(path, "--ties", "row-order", "--by", "mean-score")


def test_several_grids_are_categories(categories, ranked, refused):
    document = ranked(*categories)
    assert [(board["category"], board["models"][0]["model"]) for board in document["categories"]] == [
        ("accuracy", "a"),
        ("toxicity", "c"),
    ]
    assert changes(document) == [("category", "toxicity", "c")]
    (correlation,) = document["correlations"]
    assert (correlation["spearman"], correlation["models"]) == (pytest.approx(-0.4), 4)
    assert correlation["by_scenario"] == pytest.approx({"x": -0.4, "y": -0.6324555})
    assert document["pareto"] == ["a", "b", "c"]
    assert list(ranked(*categories, "--category", "toxicity")["values"]) == ["c", "b", "d", "a"]
    assert ranked(*categories, "--lower-is-better")["values"] == document["values"]
    assert "use one of 'accuracy', 'toxicity'" in refused(*categories, "--category", "bias")


def test_limits(categories, ranked, refused):
    document = ranked(*categories, "--require", "toxicity<1%")
    assert list(document["values"]) == ["b", "c"]
    assert document["unranked"]["a"] == "3% fails toxicity<1%"
    assert document["unranked"]["e"].startswith("no toxicity score")
    assert list(ranked(*categories, "--require", "x <= 0.5")["values"]) == ["c", "d", "e"]
    assert list(ranked(*categories, "--require", "x < 0.5")["values"]) == ["d", "e"]
    assert "No model meets" in refused(*categories, "--require", "accuracy>99%")
    assert "write it like" in refused(*categories, "--require", "toxicity=low")
    assert "did you mean 'toxicity'" in refused(*categories, "--require", "toxcity<1%")


def test_a_limit_means_the_category_even_if_a_scenario_has_its_name(grid, ranked):
    accuracy = grid("model,toxicity\na,0.9\nb,0.8\n", "accuracy.csv")
    toxicity = grid("model,toxicity\na,0.2\nb,0\n", "toxicity.csv")
    assert ranked(accuracy, toxicity, "--require", "toxicity<1%")["values"] == {"b": 0.8}


def test_a_percent_limit_needs_proportions(grid, ranked, refused):
    assert ranked(grid("model,x,y (%)\na,0.9,2\nb,0.8,0.5\n"), "--require", "y<1%")["unranked"].keys() == {
        "a"
    }
    assert "without the % sign" in refused(grid("model,x,y\na,90,2\nb,80,0.5\n"), "--require", "y<1%")


def test_weights(categories, ranked, refused):
    assert ranked(*categories, "--weight", "y=3")["values"]["d"] == pytest.approx(0.45)
    assert ranked(*categories, "--weight", "y=0")["scenarios"] == ["x"]
    blend = ranked(*categories, "--weight", "accuracy=1", "--weight", "toxicity=3")
    assert blend["rule"] == "mean-win-rate"
    assert blend["models"][0]["model"] == "c"
    assert blend["values"]["c"] == pytest.approx((1 / 6 + 3 * 1) / 4)
    assert blend["unranked"] == {"e": "no toxicity score"}
    for weight in ("y=-1", "y", "y=nan", "nowhere=2", "accuracy=0"):
        assert "weight" in refused(*categories, "--weight", weight)
    assert "no score" in refused(*categories, "--weight", "x=0", "--weight", "y=0")


def test_names_stay_text_in_a_terminal(grid, command):
    code, out, err = command(grid("model,[bold]x,y\n[red]a\x1b[2J,0.9,\n" + "b" * 150 + ",0.5,0.4\n"))
    assert code == 0
    assert "[red]a\\x1b[2J" in out
    assert "\x1b" not in out + err
    assert max(map(len, out.splitlines())) <= 100
