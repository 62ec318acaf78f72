import { get, mayInCluster } from "../lib/api.js";
import { action } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { count, memory, words } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import {
  badge,
  button,
  field,
  heading,
  link,
  meter,
  muted,
  remember,
  select,
  table,
  twoLines,
} from "../lib/widgets.js";
import { add, expiry, standing, switchButton, tagsOf } from "../lib/workers.js";

const PAGE = 50;
const STATES = ["ready", "full", "limited", "draining", "paused", "disabled", "offline"];
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** @param {View} view */
export function workersPage({ root, query, signal }) {
  const text = h("input", { type: "search", value: query.get("text"), placeholder: "Name, host or tag" });
  const state = select(
    {},
    [["", "Any"], ...STATES.map((own) => /** @type {[string, string]} */ ([own, words(own)]))],
    query.get("state"),
  );
  const list = h("div", "card crowded");
  /** @type {[Agent[], Maintenance] | undefined} */
  let latest;
  /** @type {Map<string, Certificate>} */
  let certificates = new Map();
  let first = 0;

  function show() {
    if (!latest) return;
    const [workers, maintenance] = latest;
    const sought = text.value.trim().toLowerCase();
    const found = workers
      .filter((own) => [own.name, own.machine_name, ...own.tags].join("\n").toLowerCase().includes(sought))
      .filter((own) => !state.value || standing(own, maintenance)[0] === state.value)
      .sort((one, other) => byName(one.name, other.name));
    if (first >= found.length) first = 0;
    /** @param {string} label @param {number} to */
    const turn = (label, to) =>
      to >= 0 &&
      to < found.length &&
      button(label, () => {
        first = to;
        show();
      });
    fill(
      list,
      table(
        found.slice(first, first + PAGE),
        [
          ["Worker", (own) => twoLines(link(`workers/${own.id}`, own.name), own.machine_name), "whole"],
          ["State", (own) => twoLines(badge(standing(own, maintenance)[0]), standing(own, maintenance)[1])],
          [
            "Slots",
            (own) => meter(own.running / own.max_task_count, `${own.running} of ${own.max_task_count}`),
            "wide",
          ],
          ["CPU", (own) => (own.online ? meter(own.cpu_percent / 100, `${count(own.cpu_percent)}%`) : "–"), "wide"],
          ["Free memory", (own) => (own.online ? memory(own.free_memory_mb) : "–"), "widest whole"],
          ["Tags", tagsOf, "widest"],
          ["Certificate ends", (own) => expiry(certificates.get(own.id)), "widest whole"],
          ["", (own) => switchButton(own, refresh), "number"],
        ],
        workers.length ? "No worker matches." : "No worker has joined yet.",
        (own) => own.id,
      ),
      found.length > PAGE &&
        h(
          "footer",
          {},
          muted(`${first + 1} to ${Math.min(first + PAGE, found.length)} of ${count(found.length)}`),
          h("div", "row", turn("Previous", first - PAGE), turn("Next", first + PAGE)),
        ),
    );
  }

  const refresh = poll(signal, 3000, async () => {
    latest = await Promise.all([get("workers"), get("maintenance")]);
    show();
  });
  poll(signal, 60_000, async () => {
    certificates = new Map((await get("certificates")).map((/** @type {Certificate} */ own) => [own.worker_id, own]));
    show();
  });
  const oninput = () => {
    remember("workers", { text: text.value, state: state.value });
    first = 0;
    show();
  };
  root.append(
    heading("Workers", { actions: mayInCluster("admin") && action("Add a worker", add, "primary") }),
    h("div", { class: "filters", role: "search", oninput }, field("Search", text), field("State", state)),
    list,
  );
}
