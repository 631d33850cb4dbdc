fn main() {
    // Cargo cannot see that `include_dir!` depends on which files there are.
    println!("cargo::rerun-if-changed=cases");
    println!("cargo::rerun-if-changed=recipes");
}
