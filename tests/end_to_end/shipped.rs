//! The shipped networks on generated pieces, none of which they were trained on.

use std::sync::Arc;

use sectio::datasets::{Dataset, demo};
use sectio::{Choice, Estimate, Media, Music, Note, Pipeline, Rhythm, Score, TempoMap};

use crate::common::Lab;

fn demo_lab() -> Lab {
    let lab = Lab::new();
    demo::write(lab.path("set")).unwrap();
    lab
}

fn demo_score() -> Score {
    let lab = demo_lab();
    let dataset = Dataset::open(lab.path("set")).unwrap();
    sectio::features::midi::read(dataset.tracks()[0].midi().unwrap().unwrap()).unwrap().value
}

#[test]
fn the_cuts_of_a_method_with_a_curve_lie_where_that_is_high() {
    for method in ["formnet", "cnn_roll", "foote", "sf"] {
        let Estimate { sections, curve, .. } = estimate(&demo_score(), &Choice::new(method));
        let curve = curve.unwrap_or_else(|| panic!("{method} has no curve"));
        let mean = |values: &[f32]| values.iter().sum::<f32>() / values.len() as f32;
        let value_at = |&cut: &f64| curve.values[curve.times.partition_point(|&time| time < cut - 1e-6)];
        let at_cuts: Vec<f32> = sections.cuts().iter().map(value_at).collect();
        assert!(mean(&at_cuts) > 1.2 * mean(&curve.values), "{method}");
    }
}

fn formnet() -> Choice {
    Choice::new("formnet")
}

fn estimate(score: &Score, boundaries: &Choice) -> Estimate {
    let registry = sectio::registry();
    let pipeline = Pipeline::new(&registry, &Choice::new("pcp"), boundaries, &formnet()).unwrap();
    pipeline.analyse(&Music::new(Media::Midi(Arc::new(score.clone())), &registry)).unwrap().estimate
}

/// The probability at every bar line that lies two beats or more from its neighbours.
fn probabilities(score: &Score, method: &Choice) -> Vec<(f64, f32)> {
    let estimate = estimate(score, method);
    estimate.sections.cuts().iter().copied().zip(estimate.confidences.unwrap()).collect()
}

#[test]
fn a_bar_line_more_or_less_leaves_the_probabilities_at_the_others() {
    let score = demo_score();
    for method in [formnet().with("sections", 1000), Choice::new("cnn_roll").with("threshold", 0)] {
        let (mut changed, before) = (score.clone(), probabilities(&score, &method));
        let bars = &mut changed.rhythm.as_mut().unwrap().bars;
        let (removed, added) = (bars.remove(12), f64::midpoint(bars[7], bars[8]));
        bars.insert(8, added);
        let after = probabilities(&changed, &method);
        let others = |all: &[(f64, f32)]| {
            all.iter().copied().filter(|(time, _)| ![removed, added].contains(time)).collect::<Vec<_>>()
        };
        assert!(before.len() > 20 && before != after);
        assert_eq!(others(&before), others(&after));
    }
}

#[test]
fn the_key_does_not_matter() {
    let (score, mut transposed) = (demo_score(), demo_score());
    transposed.notes.iter_mut().filter(|note| !note.is_drum).for_each(|note| note.pitch += 5);
    let [found, again] = [&score, &transposed].map(|score| estimate(score, &formnet()));
    assert_eq!((found.sections, found.names), (again.sections, again.names));
}

#[test]
fn grain_and_a_number_of_sections_set_how_fine_they_are() {
    let score = demo_score();
    let count = |choice: Choice| estimate(&score, &choice).sections.labels().len();
    let counts = [-8, 0, 8].map(|grain| count(formnet().with("grain", grain)));
    assert!(counts[0] < counts[1] && counts[1] < counts[2], "{counts:?}");
    assert_eq!([1, 3, 12].map(|sections| count(formnet().with("sections", sections))), [1, 3, 12]);

    let found = estimate(&score, &formnet());
    let [sections, phrases] = found.hierarchy.as_ref().unwrap().levels() else { panic!("there are not two levels") };
    assert_eq!(sections, &found.sections);
    assert!(sections.cuts().iter().all(|cut| phrases.cuts().contains(cut)));
}

#[test]
fn the_demo_set_is_divided_and_grouped_well_from_notes_and_from_sound() {
    let lab = demo_lab();
    let datasets = ["midi", "audio"]
        .map(|input| format!("[[datasets]]\nname = \"{input}\"\npath = \"set\"\ninput = \"{input}\"\nannotators = [\"generated-sections\"]\n"));
    lab.write("m.toml", datasets.concat() + "[grid]\nboundaries = [\"formnet\"]\ngrouping = [\"formnet\"]");
    lab.sectio("run m.toml --out results").exits(0);
    for row in lab.table("results/summary.csv") {
        let mean = |metric: &str| row[metric].parse::<f64>().unwrap();
        assert!(mean("hr05_f_trim") > 0.7 && mean("pairwise_f") > 0.7, "{row:?}");
    }
}

#[test]
fn names_stand_apart_from_groups_in_every_output() {
    let lab = demo_lab();
    let song = Dataset::open(lab.path("set")).unwrap().tracks()[0].name.clone();
    let segment = |options: &str| {
        lab.sectio(&format!("segment set/midi/{song}.mid --grouping formnet:certainty=0{options}")).exits(0).stdout
    };
    assert!(segment("").lines().all(|line| line.split('\t').count() == 3));
    let named = segment(" --names -o found.jams");
    let columns: Vec<Vec<&str>> = named.lines().map(|line| line.split('\t').collect()).collect();
    assert!(
        columns.iter().all(|line| line[2].len() == 1 && sectio::SectionName::of_label(line[3]).is_some()),
        "{named}"
    );

    lab.write(
        "names.lab",
        columns.iter().map(|line| format!("{} {} {}\n", line[0], line[1], line[3])).collect::<String>(),
    );
    let scores: serde_json::Value =
        serde_json::from_str(&lab.sectio("eval names.lab found.jams --json").exits(0).stdout).unwrap();
    assert!(scores["function_acc"].as_f64().unwrap() > 0.999);
    let withheld = lab.sectio(&format!("segment set/midi/{song}.mid --grouping formnet:certainty=1 --names")).stdout;
    assert!(withheld.lines().all(|line| line.ends_with('\t')), "{withheld}");
}

#[test]
fn a_model_is_checked_before_any_work_and_an_ensemble_is_a_mean() {
    let lab = demo_lab();
    for model in ["cnn_roll", "cnn_mel"] {
        std::fs::copy(format!("{}/algorithms/models/{model}.onnx", env!("CARGO_MANIFEST_DIR")), lab.path(model))
            .unwrap();
    }
    lab.write("text", "no network");
    for (method, message) in [
        ("cnn_roll:model=text", "not an ONNX model"),
        ("cnn_roll:ensemble=[\"cnn_roll\",\"cnn_mel\"]", "for another method"),
        ("formnet:model=cnn_roll", "not a `formnet` model"),
    ] {
        lab.sectio(&format!("segment song.mid --boundaries {method}")).exits(2).says(message);
    }
    let grid = "[grid]\nboundaries = [\"cnn_roll\", { id = \"cnn_roll\", model = \"cnn_roll\", ensemble = [\"cnn_roll\", \"cnn_roll\"] }]";
    lab.write("m.toml", format!("[[datasets]]\npath = \"set\"\ninput = \"midi\"\nlimit = 1\n{grid}"));
    lab.sectio("run m.toml --out results").exits(0);
    let rows = lab.table("results/scores.csv");
    assert_eq!((&*rows[0]["boundaries.ensemble"], &*rows[1]["boundaries.ensemble"]), ("[cnn_roll cnn_roll]", "[]"));

    let (score, alone) = (demo_score(), Choice::new("cnn_roll").with("threshold", 0));
    let twice = alone.clone().with("ensemble", [lab.path("cnn_roll").to_str()].as_slice());
    assert_eq!(probabilities(&score, &alone), probabilities(&score, &twice));
}

#[test]
fn a_long_mix_is_divided_at_its_joins_and_each_piece_has_groups_of_its_own() {
    let lab = demo_lab();
    let (mut notes, mut joins, mut end) = (Vec::new(), Vec::new(), 0.0);
    for track in Dataset::open(lab.path("set")).unwrap().tracks() {
        let song = sectio::features::midi::read(track.midi().unwrap().unwrap()).unwrap().value;
        // Each twice through, since the demo's pieces are short, and all at 120 quarter notes a minute.
        for _ in 0..2 {
            notes.extend(song.notes.iter().map(|&note| Note { start: note.start + end, end: note.end + end, ..note }));
            end += song.tempo.quarters(song.duration).ceil();
        }
        joins.push(end / 2.0);
    }
    let (duration, rhythm) = (joins.pop().unwrap(), Some(Rhythm::default()));
    let mix = Score { notes, tempo: TempoMap::new([]), rhythm, duration };
    assert!(duration > 1200.0);

    let sections = estimate(&mix, &formnet()).sections;
    let parts_groups = |join: f64, seconds: f64| {
        let mut near = sections.cuts().iter().enumerate().filter(|(_, cut)| (*cut - join).abs() < seconds);
        near.any(|(index, _)| {
            let (before, after) = sections.labels().split_at(index + 1);
            before.iter().all(|label| !after.contains(label))
        })
    };
    // Without a pause, the end of a soft introduction may be taken for the join.
    let found = [3.0, 10.0].map(|seconds| joins.iter().filter(|&&join| parts_groups(join, seconds)).count());
    assert!(2 * found[0] > joins.len() && found[1] == joins.len(), "{found:?} of {}", joins.len());
    assert_eq!(estimate(&mix, &formnet().with("sections", 30)).sections.labels().len(), 30);
}

/// The share of the time of a shared dataset's validation tracks that gets a name.
fn share_named(dataset: &str) -> f64 {
    let folder = std::path::Path::new(&std::env::var_os("SECTIO_SHARED").unwrap()).join("data").join(dataset);
    let (mut named, mut all) = (0.0, 0.0);
    for track in Dataset::open(folder).unwrap().tracks().iter().filter(|track| track.split.as_deref() == Some("val")) {
        let score = sectio::features::midi::read(track.midi().unwrap().unwrap()).unwrap().value;
        let Estimate { sections, names, .. } = estimate(&score, &formnet());
        for (segment, name) in sections.segments().zip(names.unwrap()) {
            named += f64::from(name.is_some()) * (segment.end - segment.start);
            all += segment.end - segment.start;
        }
    }
    named / all
}

#[test]
#[ignore = "needs the shared data"]
fn pop_songs_get_names_and_sonatas_do_not() {
    let [pop, sonatas] = ["pop909", "sonatas"].map(share_named);
    assert!(pop > 0.9 && sonatas < 0.1, "{pop}, {sonatas}");
}
