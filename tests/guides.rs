//! The guides work word for word.

use std::{env, fs, path::Path, process::Command};

use crate::support::{BINARY, Scratch, workspace_root};

fn shell_blocks(page: &str) -> String {
    let text = fs::read_to_string(workspace_root().join("docs").join(page)).unwrap();
    text.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect()
}

#[test]
fn the_mission_guide_runs_to_the_merge_and_the_workflow_guide_to_its_sign_off() {
    let scratch = Scratch::empty();
    scratch.write("../gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-e", "-c", &(shell_blocks("missions.md") + &shell_blocks("workflows.md"))]).current_dir(&scratch.root);
    let output =
        shell.env("PATH", path).env("GIT_CONFIG_GLOBAL", scratch.root.with_file_name("gitconfig")).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{printed}{}", String::from_utf8_lossy(&output.stderr));
    assert!(
        printed.contains(">> todo.txt\n") && printed.lines().last().unwrap().contains(r#""step_id":"plan""#),
        "{printed}"
    );
}
