//! The commands that work on single files.

use serde_json::Value;

use crate::common::Lab;

fn sections(lines: &str) -> Vec<(f64, &str)> {
    lines
        .lines()
        .map(|line| line.split('\t').collect::<Vec<_>>())
        .map(|cells| (cells[0].parse().unwrap(), cells[2]))
        .collect()
}

#[test]
fn a_change_is_reported_at_its_own_beat_and_nothing_is_written() {
    let lab = Lab::new();
    lab.write_song("song.wav", 0, &[32, 32, 32]);
    // By default, foote's median filter may move an edge by one step, and its threshold lets ripples through.
    let foote = "--boundaries foote:median=11,threshold=1 --grouping fmc2d:groups=2";
    for command in ["segment song.wav", &format!("segment song.wav {foote}")] {
        let printed = lab.sectio(command).exits(0).stdout;
        let found = sections(&printed);
        assert_eq!(found.iter().map(|(_, label)| *label).collect::<Vec<_>>(), ["A", "B", "A"]);
        assert!((found[1].0 - 32.0).abs() < 0.1 && (found[2].0 - 64.0).abs() < 0.1, "{found:?}");
    }
    assert_eq!(lab.files(""), [lab.path("song.wav")]);
}

#[test]
fn given_beats_are_used() {
    let lab = Lab::new();
    lab.write_song("song.wav", 0, &[32, 32]);
    lab.write("beats.txt", (0..128).map(|beat| format!("{}\n", 0.125 + 0.5 * f64::from(beat))).collect::<String>());
    let printed = lab.sectio("segment song.wav --boundaries foote --beats beats.txt").exits(0).stdout;
    assert_eq!(sections(&printed)[1].0, 32.125);
    lab.sectio("segment song.wav --beats beats.txt --plot beats.txt").exits(2);
}

#[test]
fn a_short_clip_is_one_section() {
    let lab = Lab::new();
    lab.write_song("clip.wav", 0, &[4, 4]);
    assert_eq!(sections(&lab.sectio("segment clip.wav").exits(0).stdout), [(0.0, "A")]);
}

#[test]
fn every_saved_format_scores_as_the_truth_does() {
    let lab = Lab::with_dataset();
    for format in ["jams", "lab", "csv", "json"] {
        lab.sectio(&format!("segment set/audio/one.wav --boundaries foote:kernel=32 -o found.{format}")).exits(0);
        let printed = lab.sectio(&format!("eval set/references/one.lab found.{format} --json")).exits(0).stdout;
        let scores: Value = serde_json::from_str(&printed).unwrap();
        assert_eq!((&scores["hr05_f"], &scores["bar0_f"]), (&Value::from(1.0), &Value::Null));
        assert!(scores["pairwise_f"].as_f64().unwrap() > 0.99);
    }
}

#[test]
fn many_files_go_to_a_folder_that_eval_can_score() {
    let lab = Lab::with_dataset();
    lab.write("broken.mp3", "");
    let output =
        lab.sectio("segment set/audio/one.wav broken.mp3 set/audio/two.wav -o found").exits(1).says("broken.mp3");
    assert_eq!(output.stdout.matches("# set/audio/").count(), 2);
    lab.write("scores.csv", lab.sectio("eval set found").exits(0).says("1 of 3 tracks have no estimate").stdout);
    assert_eq!(lab.table("scores.csv").iter().map(|row| row["track"].as_str()).collect::<Vec<_>>(), ["one", "two"]);
    lab.sectio("segment a/song.wav b/song.wav -o found").exits(2).says("both");
}

#[test]
fn a_plot_is_drawn_in_either_format() {
    let lab = Lab::new();
    lab.write_song("<b>.wav", 0, &[16, 16]);
    lab.sectio("segment <b>.wav --plot plot.svg").exits(0);
    assert!(lab.read("plot.svg").contains("&lt;b&gt;"));
    lab.sectio("segment <b>.wav --boundaries scluster --plot plot.png").exits(0);
    assert!(std::fs::read(lab.path("plot.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn saved_features_have_a_row_for_each_beat_and_can_be_segmented() {
    let lab = Lab::new();
    lab.write_song("song.wav", 0, &[32, 32]);
    lab.sectio("features song.wav --feature mel:bands=20 --sync beat -o song.npz").exits(0);
    let features = sectio::datasets::read_features(lab.path("song.npz")).unwrap();
    assert_eq!(features.values().dim(), (128, 20));
    let printed =
        lab.sectio("segment song.npz --boundaries foote:threshold=2").exits(0).says("frames were used").stdout;
    assert!((sections(&printed)[1].0 - 32.0).abs() < 0.3, "{printed}");
}

#[test]
fn the_list_shows_parameters_with_their_defaults() {
    let lab = Lab::new();
    let listing: Value = serde_json::from_str(&lab.sectio("list --json").exits(0).stdout).unwrap();
    for plugin in ["features", "boundaries", "grouping"].iter().flat_map(|kind| listing[kind].as_array().unwrap()) {
        assert!(
            plugin["parameters"].as_array().unwrap().iter().all(|parameter| parameter["description"] != ""),
            "{plugin}"
        );
    }
    assert!(lab.sectio("list").exits(0).stdout.contains("kernel = "));
    lab.sectio("segment song.wav --boundaries fote").exits(2).says("did you mean `foote`?");
}

#[test]
fn eval_applies_a_datasets_offsets() {
    let lab = Lab::new();
    lab.write("set/references/one.lab", "0 10 A\n10 20 B\n");
    lab.write("set/offsets.csv", "track,offset\none,5\n");
    lab.write("found/one.lab", "0 5 X\n5 15 A\n15 25 B\n");
    lab.write("scores.csv", lab.sectio("eval set found").exits(0).stdout);
    assert_eq!(lab.table("scores.csv")[0]["hr05_f"], "1");
}

#[test]
fn init_and_plugin_new_write_only_new_files() {
    let lab = Lab::new();
    lab.sectio("init").exits(0);
    assert!(lab.sectio("run quickstart.toml --dry-run").exits(0).stdout.contains("12 tracks"));
    lab.sectio("init").exits(2).says("exists already");
    lab.sectio("plugin new my-cut").exits(0);
    assert!(
        lab.read("my-cut/src/main.rs").contains("About::new(\"my-cut\"")
            && lab.read("my-cut/compare.toml").contains("my-cut")
    );
    for (name, message) in [("my-cut", "exists already"), ("sf", "built-in"), ("a\"b", "a name is")] {
        lab.sectio(&format!("plugin new {name} --language python")).exits(2).says(message);
    }
    lab.sectio("plugin check").exits(2).says("no plugin to check");
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    fn visit(lab: &Lab, command: &str, completions: &str) {
        let help = lab.sectio(format!("{command} --help").trim()).exits(0).stdout;
        let listed = help
            .lines()
            .skip_while(|line| *line != "Commands:")
            .skip(1)
            .map_while(|line| line.split_whitespace().next());
        let listed: Vec<&str> = listed.filter(|name| *name != "help").collect();
        assert!(help.contains("Example") || !listed.is_empty(), "{command}");
        for name in listed {
            assert!(completions.contains(&format!(",{name})")), "{name}");
            visit(lab, &format!("{command} {name}"), completions);
        }
    }
    let lab = Lab::new();
    visit(&lab, "", &lab.sectio("completions bash").exits(0).stdout);
}
