//! History and merges in the object store alone. Nothing here touches a branch or a file.

use super::{Git, Result, debris::Moment, drivers, object, process::text};
use crate::sandbox::wit::git::{CommitMessage, CommitSummary, GitError, MergedTree};

impl Git<'_> {
    pub fn commits(&self, tips: &[String], excluding: &[String]) -> Result<Vec<CommitSummary>> {
        let marked = tips.iter().map(|id| ("", id)).chain(excluding.iter().map(|id| ("^", id)));
        let range = marked.map(|(mark, id)| Ok(format!("{mark}{}\n", object(id)?))).collect::<Result<String>>()?;
        let list = ["rev-list", "--topo-order", "--reverse", "--parents", "--stdin"];
        let summary = |line: &str| {
            let mut ids = line.split(' ').map(String::from);
            Some(CommitSummary { id: ids.next()?, parents: ids.collect() })
        };
        Ok(self.command(&list).input(range).output()?.lines().filter_map(summary).collect())
    }

    pub fn paths_changed(&self, base: &str, tip: &str) -> Result<Vec<String>> {
        let range = format!("{}...{}", object(base)?, object(tip)?);
        let listing = self.command(&["diff", "--name-only", "-z", "--no-renames", "--relative", &range]).output()?;
        Ok(listing.split_terminator('\0').map(String::from).collect())
    }

    pub fn tree_of(&self, commit: &str) -> Result<String> {
        self.command(&["rev-parse", "--verify", &format!("{}^{{tree}}", object(commit)?)]).line()
    }

    pub fn merge_trees(&self, ours: &str, theirs: &str, base: Option<&str>) -> Result<MergedTree> {
        let base = base.map(object).transpose()?.map(|base| format!("--merge-base={base}"));
        let merge = self.command(&[]).arguments(drivers::as_plain_text());
        let merge = merge.arguments(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"]);
        let began = Moment::now()?;
        let finished = merge.arguments(base).arguments([object(ours)?, object(theirs)?]).finish();
        // A conflict is no failure, and leaves nothing. The copies that are there then belong to other calls.
        if !finished.as_ref().is_ok_and(|finished| matches!(finished.code, Some(0 | 1))) {
            self.clear_failed_merge(began);
        }
        let finished = finished?;
        if finished.code == Some(128) && self.repository.common_dir.join("shallow").exists() {
            return Err(GitError::Failed("this clone is too shallow to merge in. Run `git fetch --unshallow`".into()));
        }
        let conflicted = finished.code == Some(1) && !finished.output.is_empty();
        let listing = if conflicted { text(&finished.output) } else { finished.into_output()? };
        let mut fields = listing.split('\0').filter(|field| !field.is_empty()).map(String::from);
        let tree = object(&fields.next().unwrap_or_default())?.to_owned();
        let mut conflicts: Vec<_> = fields.collect();
        if conflicted && conflicts.is_empty() {
            // Some conflicts between renamed folders belong to no one file.
            conflicts.push(".".into());
        }
        Ok(MergedTree { tree, conflicts })
    }

    pub fn replace_paths(&self, tree: &str, source: &str, paths: &[String]) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let index = scratch.path().join("index");
        let run = |arguments| {
            self.command(&["-c", "core.splitIndex=false"]).arguments(arguments).env("GIT_INDEX_FILE", &index)
        };
        run(vec!["read-tree", object(tree)?]).output()?;
        run(vec!["reset", "--quiet", "--no-refresh", object(source)?]).paths(paths).output()?;
        run(vec!["write-tree"]).line()
    }

    /// Whether the user's configuration signs commits. `commit-tree` does not look for itself.
    pub fn signs_commits(&self) -> Result<bool> {
        Ok(self.command(&["config", "--type=bool", "commit.gpgSign"]).line_if_found()?.as_deref() == Some("true"))
    }

    pub fn make_commit(&self, tree: &str, parents: &[String], message: &CommitMessage, sign: bool) -> Result<String> {
        let mut commit = self.command(&["commit-tree", object(tree)?]).arguments(sign.then_some("-S"));
        for parent in parents {
            commit = commit.arguments(["-p", object(parent)?]);
        }
        match message {
            CommitMessage::Text(text) => commit.input(format!("{text}\n")).line(),
            CommitMessage::CopyOf(original) => {
                let format = "--format=%an%x00%ae%x00%ad%x00%B";
                let show =
                    ["rev-list", "--max-count=1", "--no-commit-header", "--date=raw", "--encoding=UTF-8", format];
                let shown = self.command(&show).arguments([object(original)?]).output()?;
                let mut fields = shown.splitn(4, '\0');
                for (name, value) in ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"].iter().zip(&mut fields)
                {
                    commit = commit.env(name, value);
                }
                commit.input(format!("{}\n", fields.next().unwrap_or_default().trim_end())).line()
            }
        }
    }
}
