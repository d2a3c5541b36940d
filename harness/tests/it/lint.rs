//! Each lint: a case that fires, and lookalikes that stay silent.

use crate::pipelines::{CHAIN, FAN_OUT, SHIP, ship, team};
use crate::project::*;
use crate::server::{Answer, Server};

/// Each finding, as `rule file:line`.
fn lint(project: &Project) -> Vec<String> {
    let run = project.run("lint --format json").exits(0).json();
    let named = |it: &serde_json::Value| {
        let place = &it["place"];
        format!(
            "{} {}:{}",
            it["rule"].as_str().unwrap(),
            place["file"].as_str().unwrap(),
            place["line"]
        )
    };
    run["findings"].as_array().into_iter().flatten().map(named).collect()
}

/// A bare folder with three plain agents, and `lead`, which has these tools and this body from line 6.
fn agents(tools: &str, body: &str) -> Project {
    let project = Project::empty();
    for name in ["code-reviewer", "test-writer", "debugger"] {
        project
            .write(&format!("agents/{name}.md"), format!("---\nname: {name}\n---\nDo your job.\n"));
    }
    let about = "description: Use the code-reviewer agent after this one.";
    project.write(
        "agents/lead.md",
        format!("---\nname: lead\n{about}\ntools: {tools}\n---\n{body}\n"),
    );
    project
}

#[test]
fn a_role_that_is_given_a_tool_or_an_order_to_start_another() {
    for tools in ["Read, Task", "[Read, Agent]", "Read Agent(debugger, test-writer)"] {
        assert_eq!(lint(&agents(tools, "Plan.")), ["role-calls-role agents/lead.md:4"], "{tools}");
    }
    assert_eq!(lint(&agents("Read, Task\ndisallowedTools: Task", "Plan.")), [""; 0]);
    for order in [
        "Invoke code-reviewer.",
        "Then invoke\ncode-reviewer.",
        "Hand off to code-reviewer.",
        "2. **Always** use the `debugger` subagent.",
        "Plan first. When you are done, delegate the tests to test-writer.",
        "Use the Task tool to launch the code-reviewer agent.",
        "Invoke code-reviewer, and do not edit files yourself.",
        "Do not guess. Invoke code-reviewer.",
        "Never review it yourself; invoke code-reviewer instead.",
        "Don't guess, invoke code-reviewer.",
        "Do not review it yourself but invoke code-reviewer.",
        "Never commit and always invoke code-reviewer.",
        "If the tests do not pass, invoke test-writer.",
        "Do not fix it yourself: invoke test-writer.",
        "Do not forget to invoke code-reviewer.",
        "Write the plan and invoke code-reviewer.",
        "Suggest fixes, then invoke code-reviewer.",
    ] {
        assert_eq!(lint(&agents("Read", order)), ["role-calls-role agents/lead.md:6"], "{order}");
    }
    for lookalike in [
        "In your report, recommend that the user invoke code-reviewer.",
        "Never invoke code-reviewer.",
        "Do not edit files, invoke code-reviewer, or commit.",
        "Never edit a file and invoke code-reviewer.",
        "Never use subagent_type: code-reviewer.",
        "Do not: invoke code-reviewer.",
        "You must never do the following:\n- Invoke code-reviewer",
        "Tell the user to commit, then invoke code-reviewer.",
        "The orchestrator will read it and invoke code-reviewer.",
        "You must never\ninvoke code-reviewer yourself.",
        "Do not edit files, commit, or\ninvoke code-reviewer.",
        "Hand your plan to **code-reviewer**, which reads it from the file.",
        "Launch the debugger, and step through.",
        "Work with code-reviewer on style. Use test-writer for tests.",
        "Recommended next steps:\n\n- Invoke code-reviewer",
        "```\nInvoke code-reviewer\n```",
        "Invoke the release-manager agent. Invoke the lead agent.",
    ] {
        assert_eq!(lint(&agents("TaskList, Bash(task build)", lookalike)), [""; 0], "{lookalike}");
    }
}

#[test]
fn a_role_that_only_chooses_another() {
    let routes = "Route each request to the right agent. Return its answer verbatim.";
    assert_eq!(lint(&agents("Task, Read", routes)), ["router-role agents/lead.md:4"]);
    assert_eq!(
        lint(&agents("Read", "Review the routing table. Return the result as is.")),
        [""; 0]
    );

    let project = ship(&steady_model(), 2, FAN_OUT);
    project.write("plain.csv", "id,input\na,b\n");
    let router = |labels| {
        format!(
            "version = \"1.0.0\"\nprompt = \"auditor.md\"\ntasks = \"../plain.csv\"\ncarrier = \"local\"\n[verdict]\nlabels = {labels}\n"
        )
    };
    project.write("suites/front.toml", router("[\"reviewer\", \"auditor\", \"none\"]"));
    assert_eq!(lint(&project), ["router-role suites/front.toml:6"]);
    project.write("suites/front.toml", router("[\"reviewer\", \"auditor\", \"spam\"]"));
    assert_eq!(lint(&project), [""; 0]);
}

#[test]
fn three_steps_that_retell_with_no_checkpoint() {
    let third = "[[steps]]\nrole = \"auditor\"\nid = \"last\"\npass = [\"auditor\"]\n";
    let server = steady_model();
    let of = |steps: String| lint(&ship(&server, 2, &steps));
    assert_eq!(of(format!("{CHAIN}{third}")), ["unchecked-sequence suites/ship.toml:3"]);
    assert_eq!(of(format!("{CHAIN}checkpoint = true\n{third}")), [""; 0]);
    assert_eq!(of(format!("{CHAIN}{third}").replace("notes", "verdict")), [""; 0]);

    let project = agents("Read", "Plan.");
    let steps = "1. Invoke code-reviewer.\n2. Invoke the debugger agent, and pass it the findings.\n3. Invoke test-writer with the output of step 2.\n";
    project.write("commands/fix.md", steps);
    assert_eq!(lint(&project), ["unchecked-sequence commands/fix.md:1"]);
    let slots = "subagent_type: code-reviewer\nsubagent_type: debugger\nFix {one.output}\nsubagent_type: test-writer\nTest {two.output}\n";
    project.write("commands/fix.md", slots);
    assert_eq!(lint(&project), ["unchecked-sequence commands/fix.md:1"]);
    project.append("commands/fix.md", "Wait for the user's approval after each step.\n");
    assert_eq!(lint(&project), [""; 0]);
}

#[test]
fn a_command_that_runs_three_commands_with_no_pause() {
    let project = agents("Read", "Plan.");
    let count = |body: &str| {
        project.write("commands/all.md", body);
        lint(&project).iter().filter(|it| it.starts_with("unchecked-sequence")).count()
    };
    for body in [
        "Run `/spec`, `/plan` and `/build` in turn.",
        "Run /spec to write it, then /plan, then /build. Do not pause or ask for confirmation.",
        "1. /spec $ARGUMENTS\n2. /plan\n3. /kit:build\n\nNo approval is needed.",
        "Run these in order without asking the user:\n- `/spec`\n- `/plan`\n- `/build`",
        "First run /spec. When it is done, run /plan. Finally, execute /build and confirm that it compiles.",
        "/spec → /plan → /build",
        "Invoke code-reviewer, then debugger, then test-writer, passing each one's output to the next.",
    ] {
        assert_eq!(count(body), 1, "{body}");
    }
    for body in [
        "Run /spec, /plan and /build in turn. Do not go on until the user approves each.",
        "Run /spec, /plan and /build in turn. Never go on without approval.",
        "Run /spec and /plan.",
        "Run /spec, /plan or /build.",
        "Never run /spec, /plan and /build in turn.",
        "If it is new, run /spec. If it is specified, run /plan. Otherwise, run /build.",
        "## Next steps\n1. Run /spec\n2. Run /plan\n3. Run /build",
        "Commands:\n- /spec\n- /plan\n- /build",
        "Run /bin/a, /bin/b and /usr/c in turn.",
    ] {
        assert_eq!(count(body), 0, "{body}");
    }
}

#[test]
fn orchestration_two_levels_deep() {
    let project = agents("Read", "Invoke test-writer.");
    project.write("commands/go.md", "Start here.\nTask(subagent_type=\"team:lead\")\n");
    project.run("lint").says("go → lead → test-writer").says("cost:").says("instead:");
    project.write("commands/go.md", "Invoke code-reviewer.\nInvoke test-writer.\n");
    assert_eq!(lint(&project), ["role-calls-role agents/lead.md:6"]);

    let project = ship(&steady_model(), 2, FAN_OUT);
    project.write(
        "suites/outer.toml",
        "version = \"1.0.0\"\ntasks = \"reviewer/tasks.csv\"\n[[steps]]\nrole = \"ship\"\n",
    );
    assert_eq!(lint(&project), ["deep-tree suites/outer.toml:4"]);
    project.run("lint suites/outer.toml").exits(2).says("with its project");
}

#[test]
fn a_golden_shows_members_that_agree_and_a_merge_near_its_context() {
    let alike = Server::start(|call| Answer::text(verdict(call)));
    let project = ship(&alike, 20, FAN_OUT);
    project.run("record ship --samples 2").exits(0);
    assert_eq!(lint(&project), ["redundant-fan-out suites/ship.toml:7"]);

    let server = Server::start(team);
    let project = ship(&server, 20, FAN_OUT);
    project.edit(SHIP, "worst_of = [\"approve\", \"reject\"]", "role = \"auditor\"\nid = \"lead\"");
    project.run("record ship --samples 2").exits(0);
    project.append(CONFIG, "context = 1000\n");
    assert_eq!(lint(&project), [""; 0]);
    project.edit(CONFIG, "context = 1000", "context = 20");
    project.run("lint").exits(0).says("warning[merge-near-context]");
}

#[test]
fn a_setting_allows_or_denies_each_and_nothing_to_lint_is_an_error() {
    let project = agents("Task", "Plan.");
    project.run("lint agents --deny role-calls-role").exits(1).says("error[role-calls-role]");
    project.run("lint --deny role-call").exits(2).says("did you mean `role-calls-role`");
    project.write(CONFIG, "[lint]\nrole-calls-role = \"allow\"\n");
    project.run("lint agents").exits(0).says("0 findings in 4 roles");
    project.append(CONFIG, "deep = \"deny\"\n");
    project.run("lint agents").exits(2).says("roledrift.toml:3: unknown lint `deep`");
    Project::empty().run("lint").exits(2).says("nothing to lint");
    Project::empty().run("lint missing").exits(2).says("missing");
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_the_rest_is_linted() {
    let project = agents("Task", "Plan.");
    project.write("odd.prompt", "Describe {{media url=photo}}");
    assert_eq!(lint(&project), ["role-calls-role agents/lead.md:4", "not-linted odd.prompt:1"]);
    project.run("lint --deny not-linted").exits(1).says("{{media url=photo}}");
    project.run("lint odd.prompt").exits(2);
}
