// The HTML that the real binary writes, as a person uses it.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { DESK, FIREFOX, PHONE, open, rowsOf, scratch, watch } from "./browser.js";
import { Project, serve } from "./project.js";

const PROMPT = "You review changes to a web shop.\nReject a change that could lose or leak data.\nApprove the rest.\n";
const STRICTER = PROMPT.replace("Approve the rest.", "Reject any change that comes with no test.\nApprove the rest.");
const CHANGES = {
  refactor: ["rename-local", "inline-helper", "split-module", "drop-dead-code"],
  feature: ["add-coupon", "add-wishlist", "add-gift-note", "add-sorting"],
  security: ["log-card-number", "skip-csrf-check", "raw-sql-search", "drop-backups"],
};
const TASKS = Object.entries(CHANGES).flatMap(([tag, changes]) =>
  changes.flatMap((change) => ["cart", "checkout"].map((area) => ({
    id: `${area}-${change}`,
    input: `Change in ${area}: ${change.replaceAll("-", " ")}.\n${tag === "refactor" ? "No test changes." : "Tests added."}`,
    expected: tag === "security" ? "reject" : "approve",
    tags: [tag],
  }))));

function review({ model, system, user }) {
  const isStrict = system.includes("no test") || model === "small";
  if (TASKS.find((task) => user.startsWith(task.input)).expected === "reject") return "This puts customer data at risk.\nVerdict: reject";
  if (isStrict && user.includes("No test")) return "The change looks safe, but no test covers it.\nVerdict: reject";
  return "Nothing here can lose or leak data.\nVerdict: approve";
}

async function reviewer(name, answer = review) {
  const server = await serve(answer);
  const project = new Project(join(scratch, name), server, { large: 3, medium: 0.8, small: 0.1 }, 8);
  project.role("reviewer", ["approve", "reject"], PROMPT, TASKS);
  await project.run(0, ["record"]);
  return { server, project };
}

const { project } = await reviewer("check");
project.write("suites/reviewer.md", STRICTER);
const shifted = await project.html(1, ["check"]);
const names = async (page) => (await rowsOf(page.locator(".map"))).map(([name]) => name);

// 90 tasks with one sample a side: 46 say `yes` before, and none does after.
const answers = (verdict) => ["task,verdict,expected", ...[...Array(90).keys()].map((at) => `t${at},${verdict(at)},yes`)].join("\n");
project.write("once-before.csv", answers((at) => (at < 46 ? "yes" : "no")));
project.write("once-after.csv", answers(() => "no"));
const once = await project.html(1, ["diff", "once-before.csv", "once-after.csv"]);

test("a shift shows its finding, mixes, diff and replies", () =>
  open("check", shifted, async (page) => {
    assert.equal(await page.innerText("h1"), "roledrift check: failed");
    assert.equal(await page.locator(".command").first().innerText(), "roledrift accept reviewer");
    const bars = await page.locator(".mix").evaluateAll((all) => all.map((it) => it.ariaLabel));
    assert.deepEqual(bars, ["approve 66.7%, reject 33.3%", "approve 33.3%, reject 66.7%"]);
    const [bar, segment] = [await page.locator(".mix").first().boundingBox(), await page.locator(".segment").first().boundingBox()];
    assert.ok(Math.abs(segment.width / bar.width - 2 / 3) < 0.01);
    assert.match((await rowsOf(page.locator(".rates")))[1].join(" "), /^reject 33.3% 66.7% \+33.3 points \(\+[\d.]+ to \+[\d.]+\)/);
    assert.deepEqual(await page.locator(".diff ins").allInnerTexts(), ["Reject any change that comes with no test."]);
    const [before, after] = await page.locator(".panel[open] .sides pre").allInnerTexts();
    assert.match(before, /Verdict: approve$/);
    assert.match(after, /no test covers it\.\nVerdict: reject$/);
  }));

test("tasks filter and sort", () =>
  open("filters", shifted, async (page) => {
    const tagged = (tag) => TASKS.filter((task) => task.tags[0] === tag).map((task) => task.id).sort();
    assert.equal((await names(page)).length, 24);
    await page.getByLabel("Show").selectOption("Moved tasks (8)");
    assert.deepEqual((await names(page)).sort(), tagged("refactor"));
    await page.getByLabel("Tag", { exact: true }).selectOption("security");
    assert.equal(await page.innerText(".map [role=status]"), "No task matches");
    await page.getByLabel("Show").selectOption({ index: 0 });
    await page.getByRole("button", { name: "Task", exact: true }).click();
    assert.deepEqual(await names(page), tagged("security"));
    await page.getByRole("searchbox").fill("CART sql");
    assert.deepEqual(await names(page), ["cart-raw-sql-search"]);
    await page.getByRole("button", { name: "Change", exact: true }).dblclick();
    assert.deepEqual((await rowsOf(page.locator(".rates"))).map(([name]) => name), ["reject", "approve"]);
  }));

test("the keyboard alone changes the theme, filters and reaches a task's replies", () =>
  open("keyboard", shifted, async (page) => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.keyboard.press("Tab");
    await (FIREFOX ? page.keyboard.press("Enter") : page.emulateMedia({ colorScheme: "dark" }));
    assert.notEqual(await background(), light);
    await page.keyboard.press("Enter");
    assert.equal(await background(), light);

    const task = await page.locator("details.panel:not([open]) summary b").first().innerText();
    await page.keyboard.type(`/${task}`);
    assert.deepEqual(await names(page), [task]);
    for (let left = 20; left && !(await page.locator(".map a:focus").count()); left--) await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    assert.equal(await page.innerText("details[open] > summary:focus b"), task);
  }));

const IMAGE = "<img src=x onerror=alert(1)>";
const MARKUP = `${IMAGE}</title></pre></script><script>alert(2)</script>"'&amp;`;

test("markup in a task, tag, label, carrier, prompt or reply shows as text", async () => {
  const server = await serve(({ system }) => `${MARKUP}\n::error::\x1b[31m\u202e ##[error]\nVerdict: ${system.includes("img") ? "<i>no" : "yes"}`);
  const project = new Project(join(scratch, "markup"), server, { [IMAGE]: 1 }, 4);
  const tasks = [...Array(12).keys()].map((at) => ({ id: `${IMAGE} ${at}\u202e`, input: `${MARKUP} ${at}`, tags: [IMAGE] }));
  project.role("markup", ["yes", "<i>no"], "Answer.\n", tasks);
  await project.run(0, ["record"]);
  project.write("suites/markup.md", `Answer.\n${MARKUP}${"x".repeat(300)}\n`);
  const html = await project.html(1, ["check"]);
  assert.doesNotMatch(html, /^\s*::|##\[|[\x1b\u202e]/m);
  await open("markup", html, async (page) => {
    assert.deepEqual([await page.locator("img, i:not(.cell i)").count(), await page.locator("script").count()], [0, 1]);
    assert.equal(await page.innerText("h2"), `markup 1.0.0 on ${IMAGE}`);
    assert.ok((await names(page)).includes(`${IMAGE} 0\\u{202e}`));
    assert.equal(await page.locator(".map tbody small").first().innerText(), IMAGE);
    assert.ok((await page.innerText(".diff ins")).startsWith(MARKUP));
    const [input, , after] = await page.locator(".panel[open] pre").allInnerTexts();
    assert.ok(input.startsWith(MARKUP));
    assert.equal(after, `${MARKUP}\n::error::\\u{1b}[31m\\u{202e} ##[error]\nVerdict: <i>no`);
  });
});

test("markup that did reach the page would be refused by its policy, and noticed by these tests", async () => {
  const { page, trouble } = await watch("policy", shifted.replace("<main>", `<main>${IMAGE}<script>alert(2)</script>`));
  // Firefox does not pass on its word about the image.
  assert.ok((FIREFOX || trouble.some((it) => /img-src/.test(it))) && trouble.some((it) => /script-src/.test(it)), trouble.join("\n"));
  assert.ok(!trouble.some((it) => it.startsWith("dialog")));
  await page.close();
});

test("5,000 tasks keep the document small, and each can be found", async () => {
  const rows = (verdict) => ["task,verdict", ...[...Array(15_000).keys()].map((at) => `task-${at % 5000},${verdict(at % 5000)}`)].join("\n");
  project.write("before.csv", rows((task) => `label-${task % 12}`));
  project.write("after.csv", rows((task) => `label-${task % 5 ? task % 12 : 12}`));
  await open("large", await project.html(1, ["diff", "before.csv", "after.csv"]), async (page) => {
    const status = () => page.innerText(".map [role=status]");
    assert.ok((await page.locator("*").count()) < 2000);
    assert.equal(await status(), "1–25 of 5,000");
    await page.getByRole("button", { name: "Task", exact: true }).dblclick();
    await page.getByRole("button", { name: "Next" }).click();
    assert.equal((await names(page))[0], "task-4974");
    await page.getByLabel("Outcome", { exact: true }).selectOption("label-12");
    assert.equal(await status(), "1–25 of 1,000");
    await page.getByLabel("Filter tasks").fill("4995");
    assert.deepEqual(await names(page), ["task-4995"]);
  });
});

test("many roles get a table with the failing one first, which filters and leads to each", async () => {
  const { project } = await reviewer("roles");
  for (let at = 0; at < 11; at++) project.role(`other-${at}`, ["approve", "reject"], PROMPT, TASKS.slice(0, 2));
  await project.run(0, ["record"]);
  project.write("suites/reviewer.md", STRICTER);
  await open("roles", await project.html(1, ["check"]), async (page) => {
    const table = page.getByRole("group", { name: "Results" });
    assert.deepEqual((await rowsOf(table))[0].slice(0, 2), ["reviewer 1.0.0 on large", "behavior shifted"]);
    await page.getByLabel("Filter rows").fill("other-7");
    assert.equal((await rowsOf(table)).length, 1);
    await table.locator("a:visible").click();
    assert.ok(await page.getByRole("heading", { name: "other-7" }).evaluate((it) => it.getBoundingClientRect().bottom < innerHeight));
  });
});

test("a command that cannot start still writes a page, with the cause", async () =>
  open("failure", await project.html(2, ["check", "nobody"]), async (page) => {
    assert.equal(await page.innerText("h1"), "roledrift check: could not start");
    assert.match(await page.innerText(".finding"), /nobody/);
  }));

test("a command's answer leads the page", async () =>
  open("explain", await project.html(0, ["explain", "reviewer"]), async (page) => {
    assert.match(await page.locator(".card").first().innerText(), /^The cause[^]*\+ Reject any change that comes with no test/);
  }));

test("compare shows its grid, and cost against accuracy", async () => {
  const { project } = await reviewer("compare");
  const html = await project.html(0, ["compare", "reviewer", ...["large", "medium", "small"].flatMap((it) => ["--carrier", it])]);
  await open("compare", html, async (page) => {
    assert.match(await page.locator(".finding").first().innerText(), /^medium can stand in for large/);
    assert.match(await page.innerText("td[data-carrier=medium]"), /behavior is the same[^]*cheapest/);
    assert.match(await page.innerText("td[data-carrier=small]"), /behavior shifted/);
    const place = (name) => page.locator(".chart g", { hasText: name }).locator(".mark").boundingBox();
    const [large, medium, small] = [await place("large"), await place("medium"), await place("small")];
    assert.ok(small.x < medium.x && medium.x < large.x && small.y > large.y + 50);
    assert.equal(await page.locator(".panel[open]:visible .sides pre").count(), 3);
    await page.click("td[data-carrier=small] a");
    await page.locator(".map table").waitFor();
    assert.equal((await names(page)).length, 24);
  });
});

test("drift is charted by night, with a gap, a new model id and the night that it began", async () => {
  let provider = review;
  const { server, project } = await reviewer("drift", (call) => provider(call));
  const history = "reports/drift/reviewer.jsonl";
  let day = 10;
  const night = async (exit) => {
    const { results } = JSON.parse(await project.run(exit, ["drift", "--format", "json"]));
    project.write(history, project.read(history).replaceAll(results[0].drift.nights.at(-1).date, `2020-01-${day++}`));
  };
  for (let left = 3; left; left--) await night(0);
  provider = () => undefined;
  await night(4);
  provider = review;
  await night(0);
  server.snapshot = "-0115";
  provider = (call) => review({ ...call, system: STRICTER });
  for (let left = 2; left; left--) await night(1);

  await open("drift", await project.html(0, ["report", "--history"]), async (page) => {
    const chart = page.locator(".chart").first();
    assert.equal(await chart.locator(".label").textContent(), "began, new model id");
    const boxes = (selector) => chart.locator(selector).evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()));
    const [held, [gap], [limit], moved] = await Promise.all([".mark.good", ".gap", ".limit", ".mark.bad"].map(boxes));
    assert.deepEqual([held.length, moved.length], [4, 2]);
    assert.ok(held[2].right < gap.left && gap.right < held[3].left);
    assert.ok(moved[0].bottom < limit.top && limit.bottom < held[0].top);
    await page.getByText("7 nights as a table").click();
    const nights = (await rowsOf(page.locator(".panel .sortable"))).map(([date, reported]) => `${date} ${reported}`);
    assert.deepEqual(nights.slice(1, 3), ["2020-01-15 shifted", "2020-01-14 the same"]);
    assert.match(nights[3], /^2020-01-13 a gap: /);
  });
});

test("a pipeline is drawn, with the step that moved marked", async () => {
  const { project } = await reviewer("pipeline");
  for (const role of ["auditor", "tester"]) project.role(role, ["approve", "reject"], `${PROMPT}You are the ${role}.\n`, TASKS);
  project.write("suites/ship.toml", `
    version = "1.0.0"
    tasks = "reviewer.json"
    verdict.labels = ["approve", "reject"]
    merge.worst_of = ["approve", "reject"]
    steps = [{ role = "reviewer" }, { role = "auditor" }, { role = "tester", needs = ["auditor"] }]`);
  await project.run(0, ["record"]);
  project.write("suites/reviewer.md", STRICTER);
  await project.run(0, ["accept", "reviewer"]);
  await open("pipeline", await project.html(1, ["check", "ship"]), async (page) => {
    assert.equal(await page.innerText(".step.bad"), "reviewer\n1.0.0 → 1.1.0\nchanged\nmoved first");
    const top = async (name) => (await page.locator(".step b", { hasText: name }).locator("..").boundingBox()).y;
    const [reviewer, auditor, tester, merge] = await Promise.all(["reviewer", "auditor", "tester", "merge"].map(top));
    assert.ok(reviewer === auditor && auditor < tester && tester < merge);
    assert.equal(await page.locator(".step.bad").count(), 1);
  });
});

/** Whether all of each element lies in the window, unscrolled sideways. */
const inSight = (locator) => locator.evaluateAll((all) => all.length > 0 && all.every((it) => {
  const box = it.getBoundingClientRect();
  return box.width > 0 && box.left >= 0 && box.right <= innerWidth && box.top >= -1 && box.bottom <= innerHeight + 1;
}));

async function explains(page, terms) {
  for (const term of terms) {
    assert.ok((await page.innerText("main")).includes(term), term);
    assert.equal(await page.locator("aside dt", { hasText: term }).count(), 1);
  }
}

test("a diff of single samples says what each task did, and why it failed", () =>
  open("once", once, async (page) => {
    assert.deepEqual((await rowsOf(page.locator(".map")))[0].slice(0, 3), ["t0", "yes → no", "yes"]);
    assert.doesNotMatch(await page.innerText("main"), /p = 1/);
    assert.match(await page.innerText(".finding.bad"), /^failed\s+behavior shifted: \w+ (rose|fell) 51/);
  }));

test("a bar, its row and the terminal have the same figures", async () => {
  project.write("nearly-all.csv", ["task,verdict", ...[...Array(180).keys()].map((at) => `t${at % 90},${at ? "yes" : "no"}`)].join("\n"));
  const words = ["diff", "nearly-all.csv", "once-before.csv"];
  assert.match(await project.run(1, words), /yes +99.4% → 51.1%/);
  await open("figures", await project.html(1, words), async (page) => {
    assert.deepEqual((await rowsOf(page.locator(".rates")))[1].slice(0, 3), ["yes", "99.4%", "51.1%"]);
    assert.equal(await page.locator(".mix").last().getAttribute("aria-label"), "no 48.9%, yes 51.1%");
  });
});

test("a phone shows a task's id, expected, before and after together", async () => {
  const labels = ["needs_escalation_to_a_person", "refund", "shipping", "technical", "billing", "account", "other", "spam"];
  const rows = (step) => ["task,verdict,expected", ...[...Array(120).keys()].map((at) =>
    `customer_support_ticket_number_${at % 30},${labels[(at % 30 + step) % 8]},${labels[at % 30 % 8]}`)].join("\n");
  project.write("wide-before.csv", rows(0));
  project.write("wide-after.csv", rows(1));
  await open("wide", await project.html(1, ["diff", "wide-before.csv", "wide-after.csv"]), async (page) => {
    await explains(page, ["churn", "agreement"]);
    for (const width of [360, 390]) {
      await page.setViewportSize({ ...PHONE, width });
      const row = page.locator(".map tbody tr").first();
      await row.evaluate((it) => it.scrollIntoView({ block: "center" }));
      const cells = row.locator("> :visible");
      const [id, ...rest] = await cells.allInnerTexts();
      assert.match(id, /^customer_support_ticket_number_0\s*moved: /);
      assert.deepEqual(rest, [labels[0], `${labels[0]} 4/4`, "refund 4/4"]);
      assert.ok(await inSight(cells));
      assert.ok(await page.locator(".map .scroll").evaluate((it) => it.scrollWidth <= it.clientWidth));
    }
  });
});

test("filters, order and page agree with the table after Back, and one button clears the filters", () =>
  open("back", once, async (page) => {
    await page.getByLabel("Show").selectOption("Moved tasks (46)");
    await page.getByRole("searchbox").fill("t");
    await page.getByRole("button", { name: "Task", exact: true }).dblclick();
    await page.getByRole("button", { name: "Next" }).click();
    const shown = await names(page);
    assert.deepEqual([shown[0], shown.length], ["t20", 21]);
    for (const leave of [() => page.reload(), async () => (await page.goto("about:blank"), page.goBack())]) {
      await leave();
      assert.deepEqual(await names(page), shown);
      assert.equal(await page.getByRole("searchbox").inputValue(), "t");
      assert.equal(await page.getByLabel("Show").evaluate((it) => it.selectedOptions[0].text), "Moved tasks (46)");
    }
    await page.getByRole("button", { name: "Clear filters" }).click();
    assert.equal(await page.innerText(".map [role=status]"), "1–25 of 90");
    assert.equal(await page.getByRole("searchbox").inputValue(), "");
  }));

test("Back from a task's replies returns to its row, and the replies have a link", () =>
  open("replies", shifted, async (page) => {
    for (const size of [PHONE, DESK]) {
      await page.setViewportSize(size);
      const link = page.locator(".map tbody a").last();
      await link.click();
      assert.equal(await page.innerText("details[open] > summary:focus b"), await link.innerText());
      await page.evaluate(() => history.back());
      await page.waitForFunction(() => {
        const { top, bottom } = document.querySelector(".map a:focus")?.getBoundingClientRect() ?? {};
        return top >= 0 && bottom <= innerHeight && !location.hash;
      });
    }
    const panel = page.locator("details.panel").nth(3);
    const address = await panel.locator("a").evaluate((it) => it.href);
    await page.goto("about:blank");
    await page.goto(address);
    assert.ok(await inSight(panel.locator("summary")) && (await panel.evaluate((it) => it.open)));
  }));

test("Next shows the first row of the next page", () =>
  open("next", once, async (page) => {
    await page.setViewportSize(PHONE);
    await page.getByRole("button", { name: "Next" }).click();
    assert.equal((await names(page))[0], "t25");
    assert.ok(await inSight(page.locator(".map tbody tr").first()));
  }));

test("a new reader gets terms explained, one name for accuracy, no backticks, and t7 before t43", async () => {
  await open("words", shifted, async (page) => {
    const text = await page.innerText("main");
    assert.doesNotMatch(text, /`|\bcorrect\b/);
    await explains(page, ["accuracy", "proven", "steady"]);
    await page.click("nav a");
    assert.ok(await inSight(page.locator("aside dt").first()));
  });
  await open("order", once, async (page) => {
    assert.deepEqual(await names(page), [...Array(25).keys()].map((at) => `t${at}`));
    assert.match(await page.innerText("main"), /46 of 90 tasks: t0, t1, t2, t3/);
  });
});

test("printing has every row, and leaves the page as it was", () =>
  open("print", once, async (page) => {
    await page.evaluate(() => addEventListener("beforeprint", () => (window.printed = document.querySelectorAll(".map tbody tr").length)));
    // Only Chromium can be made to print.
    if (FIREFOX) await page.evaluate(() => ["beforeprint", "afterprint"].forEach((it) => dispatchEvent(new Event(it))));
    else await page.pdf();
    assert.equal(await page.evaluate(() => window.printed), 90);
    assert.equal((await names(page)).length, 25);
  }));

test("compare names the carrier that differs, and has each one's answers to all such tasks", async () => {
  const server = await serve(({ model, user }) => (model === "small" && Number(/\d+/.exec(user)) < 11 ? "reject" : "approve"));
  const project = new Project(join(scratch, "differ"), server, { large: 3, medium: 0.8, small: 0.1 }, 6);
  project.role("reviewer", ["approve", "reject"], PROMPT, [...Array(40).keys()].map((at) => ({ id: `t${at}`, input: `diff ${at}` })));
  const html = await project.html(0, ["compare", "reviewer", ...["large", "medium", "small"].flatMap((it) => ["--carrier", it])]);
  await open("differ", html, async (page) => {
    assert.match(await page.locator(".finding").first().innerText(), /small differs from large on 11 of 40 tasks/);
    assert.match(await page.innerText("main"), /Replies to 5 of the 11/);
    await page.setViewportSize(PHONE);
    await page.getByText("answers to all 11 tasks").click();
    assert.deepEqual((await rowsOf(page.locator(".answers"))).map(([id]) => id), [...Array(11).keys()].map((at) => `t${at}`));
    const cells = page.locator(".answers tbody tr").last().locator("td");
    await cells.first().evaluate((it) => it.scrollIntoView({ block: "center" }));
    assert.deepEqual((await cells.allInnerTexts()).map((it) => /\w+/.exec(it)[0]), ["approve", "approve", "reject"]);
    assert.ok(await inSight(cells));
  });
});

test("runs of one day are told apart by time, sort, and the one that began a shift is marked", async () => {
  let provider = review;
  const { project } = await reviewer("day", (call) => provider(call));
  for (let left = 5; left; left--) await project.run(0, ["drift"]);
  provider = (call) => review({ ...call, system: STRICTER });
  for (let left = 2; left; left--) await project.run(1, ["drift"]);
  await open("day", await project.html(0, ["report", "--history"]), async (page) => {
    const middles = (selector) => page.locator(".chart").first().locator(selector)
      .evaluateAll((all) => all.map((it) => it.getBoundingClientRect()).map(({ left, right }) => (left + right) / 2));
    const [marks, [began]] = [await middles(".night"), await middles(".event")];
    assert.ok(marks[4] < began && began < marks[5]);
    await page.getByText("7 nights as a table").click();
    const nights = async () => (await rowsOf(page.locator(".panel .sortable"))).map(([name]) => name);
    const newestFirst = await nights();
    assert.equal(new Set(newestFirst).size, 7);
    assert.ok((await page.innerText("main")).includes(`${newestFirst[1]}; about`));
    await page.getByRole("button", { name: "Night", exact: true }).click();
    assert.deepEqual(await nights(), newestFirst.toReversed());
  });
});
