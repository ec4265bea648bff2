//! With the feature `train`, lets the program find libtorch when it starts.

fn main() {
    println!("cargo::rerun-if-env-changed=LIBTORCH");
    if std::env::var_os("CARGO_FEATURE_TRAIN").is_none() {
        return;
    }
    if let Ok(prefix) = std::env::var("LIBTORCH") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{prefix}/lib");
        println!("cargo::rustc-link-search={prefix}/lib");
    }
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // No symbol of libtorch itself is used, but it is what loads the CUDA back end.
        println!("cargo::rustc-link-arg=-Wl,--no-as-needed,-ltorch");
    }
}
