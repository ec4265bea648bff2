//! Training: the trait that a method implements, and the two through which it reaches the program that trains it.

mod host;
mod track;
mod trainer;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::host::TrainingHost;
pub use self::track::{ComputeBytes, PieceMaker, Split, TrackHost, TrainingStage, TrainingTrack};
pub(crate) use self::trainer::OptionsOf;
pub use self::trainer::{AnyExample, Trainer};
use crate::{Error, ErrorKind, Parameters, Plugin, Result, TrainingSet};

/// A method that `sectio train` can fit to annotated tracks.
///
/// Training has two steps. [`example`](Self::example) reduces each track to what the method needs of it, and
/// [`fit`](Self::fit) learns from all the examples. The method reads the result back through its [`Model`](crate::Model).
///
/// ```
/// use sectio_core::*;
///
/// /// Divides a piece into sections of the length that is usual in the training data.
/// #[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
/// struct UsualLength {
///     model: Model<Self>,
/// }
///
/// impl Plugin for UsualLength {
///     fn about() -> About {
///         About::new("usual", "Cuts at the mean length of a section").control()
///     }
/// }
///
/// impl Trainable for UsualLength {
///     type Options = ();
///     type Example = f64;
///     type Learned = f64;
///
///     fn example(_: &(), track: &TrainingTrack) -> Result<f64> {
///         let sections = track.references[0].sections;
///         Ok(sections.end() / sections.labels().len() as f64)
///     }
///
///     fn fit(_: &(), examples: &Examples<f64>, _: &dyn TrainingHost) -> Result<Fitted<f64>> {
///         let total: f64 = examples.training.iter().copied().sum();
///         Ok(Fitted::new(total / examples.training.len() as f64))
///     }
/// }
///
/// impl BoundaryMethod for UsualLength {
///     fn boundaries(&self, input: &Input) -> Result<Boundaries> {
///         let seconds = self.model.learned()?;
///         let cuts = (1..).map(|count| f64::from(count) * seconds);
///         Ok(cuts.take_while(|&cut| cut < input.grid().duration()).collect::<Vec<_>>().into())
///     }
/// }
///
/// let mut registry = Registry::empty();
/// registry.add_boundaries::<UsualLength>().add_trainable::<UsualLength>();
///
/// // What `sectio train` does with two tracks, whose sections last 10 s and 20 s.
/// # struct Host;
/// # impl TrainingHost for Host {}
/// let examples = Examples { training: vec![&10.0, &20.0], validation: vec![] };
/// let fitted = UsualLength::fit(&(), &examples, &Host)?.into_json()?;
/// let (method, beat_tracker) = ("usual".into(), "tactus".into());
/// let card = ModelCard { method, version: 1, learned: fitted.learned, beat_tracker, trained_on: [].into() };
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, card.into_file(None))?;
///
/// let method = registry.boundaries.configure(&Choice::new("usual").with("model", file.path().to_str()))?;
/// let piece = GivenFeatures::new(Features::regular(ndarray::array![[0.0]], 40.0, 40.0)?, Rhythm::default());
/// let input = Input::new(&piece, None, GridKind::Frame, 0)?;
/// assert_eq!(method.plugin.boundaries(&input)?.cuts, [15.0, 30.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Trainable: Plugin {
    /// The method's keys in a manifest's `[train]` table, or `()` if it has none.
    ///
    /// They are declared as a [`Plugin`]'s parameters are: by comments, defaults and ranges.
    type Options: Default + Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static;
    /// What the method keeps of one track. The examples of all tracks are in memory together.
    type Example: Send + Sync + 'static;
    /// What the method learns, except for the weights of a network. It is stored as JSON in the model's card.
    type Learned: Serialize + DeserializeOwned + Send + Sync + 'static;

    /// Makes the example of one track. It is called for several tracks at once.
    ///
    /// An error leaves only this track out. If it is [`NotApplicable`](ErrorKind::NotApplicable), it is no failure.
    fn example(options: &Self::Options, track: &TrainingTrack) -> Result<Self::Example>;

    /// Learns from the examples. The same examples, options, seed and threads must give the same result.
    fn fit(
        options: &Self::Options,
        examples: &Examples<Self::Example>,
        host: &dyn TrainingHost,
    ) -> Result<Fitted<Self::Learned>>;

    /// How the training differs from the usual one.
    fn about_training() -> AboutTraining {
        AboutTraining::default()
    }

    /// Checks what ranges cannot, before any work. `datasets` are the names of those in the manifest.
    ///
    /// [`Unsupported`](ErrorKind::Unsupported) means that the options are right, but this build cannot train with them.
    fn check_options(_options: &Self::Options, _datasets: &[&str]) -> Result<()> {
        Ok(())
    }

    /// Whether a value that was read from a model's file is safe to use, for instance because its sizes are right.
    fn is_valid(_learned: &Self::Learned) -> bool {
        true
    }

    /// What to assume of a file without a card, such as a network that was trained elsewhere. `None` refuses the file.
    fn without_card() -> Option<Self::Learned> {
        None
    }
}

/// What the program must know about a method's training, besides its options.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AboutTraining {
    /// The version of the method's models, from 1. A model of any other version is refused.
    ///
    /// Raise it when older models no longer fit, as after a change to the method's input features.
    pub model_version: u32,
    /// Whether [`Fitted::network`] is set, so that the model's file is ONNX and not JSON.
    pub has_network: bool,
    /// Whether the method reads [`Reference::span`](crate::Reference::span). If not, `edge_quarters` is refused.
    pub reads_span: bool,
    /// Whether it learns from the annotated beats and bars, as a beat tracker does. It then needs no sections.
    pub learns_from_beats: bool,
    /// The options that may be changed before a training is resumed. A change to any other makes the checkpoint void.
    pub changeable_on_resume: &'static [&'static str],
    /// Options under which the training takes a few seconds. The conformance suite uses them.
    pub quick_options: Parameters,
}

impl Default for AboutTraining {
    fn default() -> Self {
        Self {
            model_version: 1,
            has_network: false,
            reads_span: false,
            learns_from_beats: false,
            changeable_on_resume: &[],
            quick_options: Parameters::new(),
        }
    }
}

/// The examples of one fit, in the order of their datasets and then of their tracks.
pub struct Examples<'a, E: ?Sized> {
    /// To fit on. There is at least one.
    pub training: Vec<&'a E>,
    /// To choose settings or an epoch by. There may be none.
    pub validation: Vec<&'a E>,
}

/// The result of a fit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fitted<T> {
    /// What goes into the model's card.
    pub learned: T,
    /// The content of an ONNX file, if the method has a network.
    pub network: Option<Vec<u8>>,
    /// What was chosen and how it scored, for the user.
    pub summary: String,
    /// The training data of the model that the fit started from, if there was one. It counts as this model's too.
    pub pretrained_on: TrainingSet,
}

impl<T: Serialize> Fitted<T> {
    /// A result without a network or a summary.
    pub fn new(learned: T) -> Self {
        Self { learned, network: None, summary: String::new(), pretrained_on: TrainingSet::new() }
    }

    /// Sets [`network`](Self::network).
    #[must_use]
    pub fn with_network(self, onnx: Vec<u8>) -> Self {
        Self { network: Some(onnx), ..self }
    }

    /// Sets [`summary`](Self::summary).
    #[must_use]
    pub fn with_summary(self, summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), ..self }
    }

    /// Sets [`pretrained_on`](Self::pretrained_on).
    #[must_use]
    pub fn with_pretraining(self, pretrained_on: TrainingSet) -> Self {
        Self { pretrained_on, ..self }
    }

    /// The same result, with what was learned in the form that a card holds.
    pub fn into_json(self) -> Result<Fitted<Value>> {
        // By way of text, so that an f32 is stored with its own few digits and not with an f64's.
        let text = serde_json::to_string(&self.learned);
        let learned = text.and_then(|text| serde_json::from_str(&text)).map_err(not_storable)?;
        Ok(Fitted { learned, network: self.network, summary: self.summary, pretrained_on: self.pretrained_on })
    }
}

fn not_storable(cause: serde_json::Error) -> Error {
    Error::from_cause(ErrorKind::Failed, cause).context("what was learned cannot be stored as JSON, which has no NaN")
}
