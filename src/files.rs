//! Writing files so that neither a crash nor a user's text can do harm.

pub(crate) use sectio_datasets::write_atomic;

/// A name as one path component. Different names stay different.
pub(crate) fn path_component(name: &str) -> String {
    let escape = |(position, character): (usize, char)| {
        let is_plain = character.is_alphanumeric() || "-_ +".contains(character) || (character == '.' && position > 0);
        if is_plain {
            character.to_string()
        } else {
            character.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect()
        }
    };
    name.chars().enumerate().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_folder() {
        assert_eq!(path_component("../x"), "%2E.%2Fx");
        assert_eq!(path_component("études v1.2"), "études v1.2");
        assert_ne!(path_component("a/b"), path_component("a%2Fb"));
    }
}
