//! Python functions as plugins. The names of a function's arguments say what it is given.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use numpy::{PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sectio::ndarray::Array2;
use sectio::{
    About, Audio, Boundaries, BoundaryMethod, Choice, Code, Error, Feature, Features, GroupingMethod, Groups, Input,
    MediaKind, Parameters, Registry, Result, Score, check_id, unknown_name,
};

use crate::analysis::matrix;
use crate::raise;

const SAMPLE_RATE: u32 = 22_050;
/// What any plugin may ask for. A method may also ask for [`OF_METHODS`], and for any feature by its id.
const OF_ALL: [&str; 4] = ["samples", "sample_rate", "notes", "duration"];
const OF_METHODS: [&str; 5] = ["rows", "times", "beats", "bars", "seed"];

fn shared_registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(|| sectio::registry().into());
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The built-in plugins, and those that have been declared so far.
pub fn registry() -> Registry {
    shared_registry().clone()
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Declaration {
    kind: String,
    id: String,
    summary: String,
    /// Changes with the function, if anything is known to.
    mark: Option<String>,
    sync: String,
    arguments: Vec<String>,
    /// As a JSON object.
    defaults: String,
    /// Takes the arguments as a dict, and the parameters as JSON.
    call: Py<PyAny>,
}

#[pyfunction]
pub fn register(declaration: Declaration) -> PyResult<()> {
    // What is replaced may be the last to hold a Python object, whose finaliser must not run under the lock.
    let _replaced = registry();
    declaration.add_to(&mut shared_registry()).map_err(raise)
}

impl Declaration {
    fn add_to(self, registry: &mut Registry) -> Result<()> {
        let (about, defaults) = (self.about(registry)?, serde_json::from_str(&self.defaults).map_err(Error::usage)?);
        let (kind, declaration) = (self.kind.clone(), Arc::new(self));
        let make = move |values: &Parameters| {
            Arc::new(Function {
                declaration: Arc::clone(&declaration),
                parameters: serde_json::Value::from(values.clone()).to_string(),
            })
        };
        match kind.as_str() {
            "feature" => registry.features.add_declared(about, defaults, move |values| make(values)),
            "boundaries" => registry.boundaries.add_declared(about, defaults, move |values| make(values)),
            _ => registry.groupings.add_declared(about, defaults, move |values| make(values)),
        }
        Ok(())
    }

    fn about(&self, registry: &Registry) -> Result<About> {
        check_id(&self.id)?;
        let mut known = OF_ALL.to_vec();
        if self.kind != "feature" {
            known.extend(OF_METHODS.into_iter().chain(registry.features.iter().map(|entry| entry.about().id.as_str())));
        }
        known.extend((self.kind == "grouping").then_some("boundaries"));
        if let Some(name) = self.arguments.iter().find(|name| !known.contains(&name.as_str())) {
            return Err(unknown_name("argument", name, known).context("a parameter needs a default"));
        }
        let takes = |name: &str| self.arguments.iter().any(|argument| argument == name);
        let media: &[MediaKind] = match (takes("samples"), takes("notes")) {
            (true, false) => &[MediaKind::Audio],
            (false, true) => &[MediaKind::Midi],
            (false, false) if self.kind != "feature" => &MediaKind::ALL,
            _ => return Err(Error::usage(format!("`{}` must take either `samples` or `notes`", self.id))),
        };
        let code = self.mark.clone().map_or(Code::Unknown, Code::Marked);
        Ok(About {
            code,
            reads_feature: takes("rows"),
            ..About::new(&self.id, &self.summary).for_media(media).on(self.sync.parse()?)
        })
    }
}

/// An argument, made without the GIL.
enum Value {
    Number(f64),
    Whole(u32),
    Times(Vec<f64>),
    Samples(Arc<Vec<f32>>),
    Rows(Arc<Array2<f32>>),
}

impl Value {
    fn of_audio(name: &str, audio: &dyn Audio) -> Result<Self> {
        Ok(match name {
            "samples" => Self::Samples(audio.samples(SAMPLE_RATE)?),
            "duration" => Self::Number(duration(audio)?),
            _ => Self::Whole(SAMPLE_RATE),
        })
    }

    fn of_score(name: &str, Score { notes, tempo, duration, .. }: &Score) -> Self {
        let row = |note: &sectio::Note| {
            let (start, end) = (tempo.seconds(note.start), tempo.seconds(note.end));
            [
                start,
                end,
                note.pitch.into(),
                note.loudness.into(),
                note.program.into(),
                note.channel.into(),
                note.is_drum.into(),
            ]
        };
        match name {
            "notes" => Self::Times(notes.iter().flat_map(row).collect()),
            "duration" => Self::Number(*duration),
            _ => Self::Whole(SAMPLE_RATE),
        }
    }

    fn of_input(name: &str, input: &Input, id: &str, boundaries: &[f64]) -> Result<Self> {
        let (piece, grid) = (input.piece(), input.grid());
        Ok(match name {
            "samples" => Self::of_audio(name, piece.audio()?)?,
            "notes" => Self::of_score(name, &*piece.score()?),
            "sample_rate" => Self::Whole(SAMPLE_RATE),
            "duration" => Self::Number(grid.duration()),
            "rows" => Self::Rows(input.rows()?),
            "times" => Self::Times(grid.edges()[..grid.steps()].to_vec()),
            "beats" => Self::Times(piece.beats()?.to_vec()),
            "bars" => Self::Times(piece.bars()?.to_vec()),
            "seed" => Self::Whole(input.seed(id) as u32),
            "boundaries" => Self::Times(boundaries.to_vec()),
            feature => Self::Rows(input.rows_of(&Choice::new(feature))?),
        })
    }

    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self {
            Self::Number(number) => number.into_bound_py_any(py),
            Self::Whole(number) => number.into_bound_py_any(py),
            Self::Times(times) => Ok(PyArray1::from_slice(py, times).into_any()),
            Self::Samples(samples) => Ok(PyArray1::from_slice(py, samples).into_any()),
            Self::Rows(rows) => matrix(py, rows.view()).map(Bound::into_any),
        }
    }
}

fn duration(audio: &dyn Audio) -> Result<f64> {
    Ok(audio.samples(SAMPLE_RATE)?.len() as f64 / f64::from(SAMPLE_RATE))
}

/// A function with a value for each parameter.
struct Function {
    declaration: Arc<Declaration>,
    parameters: String,
}

impl Function {
    fn call<T>(
        &self,
        value: impl Fn(&str) -> Result<Value>,
        read: impl FnOnce(Bound<PyAny>) -> PyResult<T>,
    ) -> Result<T> {
        let Declaration { arguments, call, .. } = &*self.declaration;
        let values: Vec<Value> = arguments.iter().map(|name| value(name)).collect::<Result<_>>()?;
        let result = Python::try_attach(|py| {
            let named = PyDict::new(py);
            let filled =
                arguments.iter().zip(values).try_for_each(|(name, value)| named.set_item(name, value.to_python(py)?));
            filled
                .and_then(|()| read(call.bind(py).call1((named, &self.parameters))?))
                .map_err(|error| Error::failed(error.value(py)))
        });
        result.unwrap_or_else(|| Err(Error::failed("Python has ended")))
    }

    fn feature(&self, value: impl Fn(&str) -> Result<Value>, duration: f64) -> Result<Features> {
        let (shape, values, times) = self.call(value, |result| {
            let (values, times): (PyReadonlyArray2<f32>, Vec<f64>) = result.extract()?;
            Ok(((values.shape()[0], values.shape()[1]), values.as_slice()?.to_vec(), times))
        })?;
        Features::new(Array2::from_shape_vec(shape, values).map_err(Error::failed)?, times, duration)
    }
}

impl Feature for Function {
    fn of_audio(&self, audio: &dyn Audio) -> Result<Features> {
        self.feature(|name| Value::of_audio(name, audio), duration(audio)?)
    }

    fn of_score(&self, score: &Score) -> Result<Features> {
        self.feature(|name| Ok(Value::of_score(name, score)), score.duration)
    }
}

impl BoundaryMethod for Function {
    fn boundaries(&self, input: &Input) -> Result<Boundaries> {
        let mut cuts: Vec<f64> =
            self.call(|name| Value::of_input(name, input, &self.declaration.id, &[]), |result| result.extract())?;
        cuts.retain(|&cut| cut != 0.0 && cut != input.grid().duration());
        Ok(cuts.into())
    }
}

impl GroupingMethod for Function {
    fn groups(&self, input: &Input, boundaries: &[f64]) -> Result<Groups> {
        let value = |name: &str| Value::of_input(name, input, &self.declaration.id, boundaries);
        Ok(Groups::from_labels(&self.call(value, |result| result.extract::<Vec<String>>())?))
    }
}
