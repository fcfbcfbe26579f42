//! Prints the JSON Schema of each verb's `data`. `cargo xtask component` stores it beside the component.

fn main() {
    println!("{:#}", purrser_guest::reply_schemas());
}
