use sectio::datasets::read_features;

use crate::common::Lab;
use crate::common::media::{Events, midi, note};
use crate::{SLMS_MARKERS, SLMS_SPLITS, TICKS, first_outline, meta, outline, reference, song};

#[test]
fn slms_takes_the_json_markers_and_a_manifest_selects_its_subsets() {
    let lab = Lab::new();
    lab.write("in/v1/markers_time - 3 files.json", SLMS_MARKERS);
    lab.write("in/v1/SLMS loose (split) - 3 files.json", SLMS_SPLITS);
    lab.write("in/lmd_full/a/a1.mid", song(20, &[(7, "not published")]));
    lab.write("in/lmd_full/b/b2.mid", song(16, &[]));
    let output = lab.sectio("dataset import slms in set").exits(0).says("of several markers at one time");
    assert!(output.stdout.contains("2 tracks") && output.stdout.contains("1 left out for want of a MIDI file"));
    assert_eq!(first_outline(&lab, "a1"), "0 (start) 4 Verse 12 Chorus 20");
    assert_eq!(lab.read("set/splits.csv"), "track,split,subset\na1,train,tubb\nb2,test,non-tubb\n");
    assert!(lab.read("set/references/b2.jams").contains("Eldeeb and Malandro"));

    let manifest =
        |subset| format!("[[datasets]]\npath = 'set'\nsubset = '{subset}'\n[grid]\nboundaries = ['uniform']");
    lab.write("m.toml", manifest("non-tubb"));
    lab.sectio("run m.toml --out out").exits(0);
    assert_eq!(lab.table("out/scores.csv").iter().map(|row| &row["track"]).collect::<Vec<_>>(), ["b2"]);
    lab.write("m.toml", manifest("tub"));
    lab.sectio("run m.toml").exits(2).says("did you mean `tubb`");
}

/// Eight bars of melody over a bass on beat one, `offset` ticks into a file in 1/4, after a pickup note.
pub fn pop909_song(offset: u32) -> (Vec<u8>, String) {
    let pitch = |beat: u32| 60 + (beat * beat % 11) as u8;
    let mut melody: Events = vec![meta(0, 0x03, b"MELODY")];
    melody.extend((4..32).flat_map(|beat| note(0, pitch(beat), offset + beat * 480, offset + (beat + 1) * 480)));
    let mut piano = note(1, 55, offset - 240, offset);
    piano.extend((0..8).flat_map(|bar| note(1, 36, offset + bar * 1920, offset + bar * 1920 + 900)));
    let written: String = (4..32).map(|beat| format!("{} 4\n", pitch(beat))).collect();
    (midi(TICKS, &[vec![meta(0, 0x58, &[1, 2, 24, 8])], melody, piano]), format!("0 16\n{written}"))
}

#[test]
fn pop909_is_shifted_onto_the_bars_of_its_labels() {
    let lab = Lab::new();
    let (music, melody) = pop909_song(2777);
    for (track, melody, labels) in
        [("001", &*melody, "i1B2b1X1X1x1o1"), ("002", "99 4\n98 4", "A8"), ("003", &melody, "A20")]
    {
        lab.write(&format!("in/POP909/{track}/{track}.mid"), &music);
        lab.write(&format!("in/labels/{track}/melody.txt"), melody);
        lab.write(&format!("in/labels/{track}/human_label1.txt"), labels);
    }
    lab.sectio("dataset import pop909 in set").exits(0).says("only 0% of melody.txt").says("the labels have 20 bars");
    assert_eq!(first_outline(&lab, "001"), "0 intro 4 B 8 instrumental b 10 X3 12 X4 14 instrumental x5 16 outro 18");
    let score = sectio::features::midi::read(lab.path("set/midi/001.mid")).unwrap().value;
    assert_eq!((score.notes[0].start, score.notes[1].start), (3.5, 4.0));
    assert_eq!(score.rhythm.unwrap().bars[..3], [0.0, 2.0, 4.0]);
    assert_eq!(lab.files("set/midi").len(), 1);
}

#[test]
fn salami_keeps_its_annotators_and_levels_within_the_vocabularies() {
    let lab = Lab::new();
    lab.write("in/7/parsed/textfile1_uppercase.txt", "0.0\tSilence\n1\tA\n9\tAA\n12\tY\n20\tEnd");
    lab.write("in/7/parsed/textfile1_lowercase.txt", "0.0\tSilence\n0.0\tZ\n1\ta'\n20\tEnd");
    lab.write("in/7/parsed/textfile1_functions.txt", "0.0\tMain_Theme\n9\thammond\n20\tEnd");
    lab.write("in/7/parsed/textfile2_uppercase.txt", "0.0\tA\n20\tEnd");
    lab.write("in/8/parsed/textfile1_uppercase.txt", "0.0\tA\n20\tEnd");
    lab.write("in/audio/7/audio.mp3", "sound");
    let output = lab.sectio("dataset import salami in set").exits(0).says("`hammond` is not a label");
    assert!(output.stdout.contains("1 of them without media") && lab.read("set/audio/7.mp3") == "sound");
    let [first, second] = &reference(&lab, "7").annotators[..] else { panic!("there are two annotators") };
    let levels: Vec<_> = first.levels.iter().map(|level| (&*level.name, outline(&level.segments))).collect();
    assert_eq!(levels, [("upper", "0 silence 1 A 9 Y' 12 Y 20".into()), ("lower", "0 z 1 a' 20".into())]);
    assert_eq!(outline(first.functions.as_ref().unwrap()), "0 main theme 9 no_function 20");
    assert!(second.name == "textfile2" && lab.read("set/references/7.jams").contains("hammond"));
}

#[test]
fn harmonix_brings_beats_and_titles() {
    let lab = Lab::new();
    lab.write("in/dataset/segments/01_x.txt", "0.0 intro\n2.5 verse\n4.0 end\n");
    lab.write("in/dataset/beats_and_downbeats/01_x.txt", "0.5\t3\t1\n1\t1\t2\n1.5\t2\t2\n2\t3\t2\n2.5\t1\t3\n");
    lab.write("in/dataset/metadata.csv", "File,Title,Artist,Duration\n01_x,\"1, 2\",Someone,5.5\n");
    lab.sectio("dataset import harmonix in set").exits(0);
    assert_eq!(first_outline(&lab, "01_x"), "0 intro 2.5 verse 4");
    let rhythm = reference(&lab, "01_x").rhythm.unwrap();
    assert_eq!((rhythm.beats.len(), rhythm.bars), (5, vec![1.0, 2.5]));
    assert!(lab.read("set/references/01_x.jams").contains(r#""title":"1, 2","artist":"Someone","duration":5.5"#));
}

#[test]
fn isophonics_skips_chords_and_keeps_namesakes_apart() {
    let lab = Lab::new();
    lab.write("in/seglab/One/Song.lab", "0.0\t4.0\t\tintro\n4.01\t9\t\tverse\n");
    lab.write("in/seglab/Two/Song.lab", "0 7 refrain\n");
    lab.write("in/seglab/Two/No. 9.lab", "0 3 outro\n");
    lab.write("in/chordlab/Two/No. 9.lab", "0 3 C:maj\n");
    lab.write("in/beat/Two/Song.txt", "0.5 1\n1.0 2\n");
    lab.write("in/audio/One/Song.flac", "sound");
    lab.sectio("dataset import isophonics in set").exits(0).says("a gap of 10 ms");
    assert_eq!(first_outline(&lab, "No. 9"), "0 outro 3");
    assert_eq!(first_outline(&lab, "seglab - One - Song"), "0 intro 4.01 verse 9");
    assert_eq!(
        ["One", "Two"].map(|album| reference(&lab, &format!("seglab - {album} - Song")).rhythm.is_some()),
        [false, true]
    );
    assert_eq!(lab.files("set/audio"), [lab.path("set/audio/seglab - One - Song.flac")]);
}

#[test]
fn billboard_gives_letters_functions_and_chroma() {
    let lab = Lab::new();
    let chart = "# title: T\n\n0.0\tsilence\n1\tZ\n2\tA, intro, | D:maj |, (flute)\n4\t| G:maj |\n\
                 6\tB', chorus a, | C:maj |, (voice\n8\tfadeout, | C:maj |\n9\tend\n";
    lab.write("in/charts/0003/salami_chords.txt", chart);
    lab.write("in/chroma/0003/bothchroma.csv", format!("\"a.wav\",0.0{}\n,4.5{}\n", ",1".repeat(24), ",2".repeat(24)));
    lab.sectio("dataset import billboard in set").exits(0);
    assert_eq!(first_outline(&lab, "0003"), "0 silence 1 Z 2 A 6 B' 9");
    let functions = reference(&lab, "0003").annotators.remove(0).functions.unwrap();
    assert_eq!(outline(&functions), "0 silence 1 no_function 2 intro 6 chorus 9");
    let chroma = read_features(lab.path("set/features/nnls_chroma/0003.npz")).unwrap();
    assert_eq!((chroma.values().dim(), chroma.values()[[1, 23]], chroma.end()), ((2, 24), 2.0, 9.0));
}

fn marked_songs() -> Lab {
    let lab = Lab::new();
    lab.write("in/a.mid", song(12, &[(0, "A"), (4, "B")]));
    lab.write("in/deep/b.MID", song(12, &[(6, "Refrão")]));
    lab
}

#[test]
fn a_bad_file_fails_alone() {
    let lab = marked_songs();
    lab.write("in/broken.mid", "nonsense");
    lab.write("in/plain.mid", song(12, &[]));
    lab.sectio("dataset import midi-markers in set")
        .exits(1)
        .says("broken.mid: this is not")
        .says("plain: the file has no markers");
    assert_eq!([first_outline(&lab, "a"), first_outline(&lab, "b")], ["0 A 4 B 12", "0 (start) 6 Refrão 12"]);
    assert_eq!(lab.files("set/midi").len(), 2);
    lab.sectio("dataset import salami in other").exits(1).says("nothing to import");
    assert!(!lab.path("other").exists());
}

#[test]
fn a_rerun_replaces_only_what_it_wrote_and_nobody_changed() {
    let lab = marked_songs();
    lab.write("in/c.mid", song(12, &[(2, "C")]));
    lab.write("set/references/c.jams", "mine");
    lab.sectio("dataset import midi-markers in set").exits(1).says("c.jams: this file was edited, or did not come");
    assert!(lab.read("set/references/c.jams") == "mine" && !lab.path("set/midi/c.mid").exists());

    std::fs::remove_file(lab.path("set/references/c.jams")).unwrap();
    lab.sectio("dataset import midi-markers in set").exits(0);
    lab.write("in/a.mid", song(12, &[(0, "A"), (8, "B")]));
    lab.write("set/references/b.jams", "edited");
    lab.sectio("dataset import midi-markers in set").exits(1);
    assert_eq!([first_outline(&lab, "a"), lab.read("set/references/b.jams")], ["0 A 8 B 12", "edited"]);

    lab.write("labs/a.lab", "0 5 other");
    lab.sectio("dataset import isophonics labs set").exits(1);
    assert_eq!(first_outline(&lab, "a"), "0 A 8 B 12");
}

#[test]
fn the_source_is_never_written_to() {
    let lab = marked_songs();
    let before = lab.files("in");
    for target in ["in", "in/set", "new/../in/set"] {
        lab.sectio(&format!("dataset import midi-markers in {target}")).exits(2).says("outside the source");
    }
    #[cfg(unix)]
    {
        std::fs::create_dir(lab.path("set")).unwrap();
        std::os::unix::fs::symlink(lab.path("in"), lab.path("set/references")).unwrap();
        lab.sectio("dataset import midi-markers in set").exits(1).says("inside the source");
    }
    assert_eq!(lab.files("in"), before);
}
