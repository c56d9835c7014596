// The server draws: what this page shows is the body of `--format=html`.

const $ = (id) => document.getElementById(id);

let minScore = null; // The server's own, until the slider is moved.
let shown = null; // The request behind the drawing, which a download repeats.
let isBusy = false;
let isStale = false;

function say(message, isFault = false) {
  $("status").textContent = message;
  $("status").classList.toggle("fault", isFault);
}

async function post(request) {
  const headers = { "Content-Type": "application/json" };
  if ($("token").value) headers.Authorization = `Bearer ${$("token").value}`;
  const response = await fetch("extract", { method: "POST", headers, body: JSON.stringify(request) })
    .catch(() => { throw new Error("The server does not answer. Check that it is running."); });
  if (response.status === 401) throw new Error("The token is missing or wrong.");
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

// One request at a time. What changes meanwhile is asked for afterwards.
async function draw() {
  isStale = isBusy;
  if (isBusy) return;
  isBusy = true;
  const request = { texts: [$("text").value], min_score: minScore, new_entities: $("new").checked };
  say("Reading…");
  try {
    const html = await (await post({ ...request, format: "html" })).text();
    const drawing = new DOMParser().parseFromString(html.slice(html.indexOf("<main>")), "text/html");
    $("result").replaceChildren(...drawing.querySelector("main").childNodes);
    const count = $("result").querySelectorAll("tbody tr").length;
    const advice = "No facts. Try a lower score, or names that the knowledge base lacks.";
    say(count ? `${count} ${count === 1 ? "fact" : "facts"}.` : advice);
    shown = request;
  } catch (error) {
    $("result").replaceChildren();
    say(error.message, true);
    shown = null;
  }
  $("saving").hidden = !shown;
  isBusy = false;
  if (isStale) draw();
}

async function download() {
  try {
    const response = await post({ ...shown, format: $("format").value, merge: $("merge").checked });
    const link = document.createElement("a");
    link.download = response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1];
    link.href = URL.createObjectURL(await response.blob());
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } catch (error) {
    say(error.message, true);
  }
}

for (const [id, act] of [["form", draw], ["saving", download]]) {
  $(id).addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
}
$("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
});
$("score").addEventListener("input", () => {
  minScore = $("score").valueAsNumber;
  $("shown").value = minScore.toFixed(2);
  if (shown || isBusy) draw();
});
$("new").addEventListener("change", draw);

const health = await (await fetch("health")).json();
$("score").value = health.min_score;
$("shown").value = health.min_score.toFixed(2);
$("new").checked = health.new_entities;
$("token-field").hidden = !health.needs_token;
