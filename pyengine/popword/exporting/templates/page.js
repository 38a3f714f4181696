const RATE = 16000;
const MICROPHONE_RATE = 48000;
const BUFFER_SAMPLES = 4096;
const LESSON_SAMPLES = 480; // few, so that a take's audio ends where the take does
const PAGE_BYTES = 65536;
const NAME_BYTES = 128;
const TAKES = 3;
const PATIENCE_MS = 2000;
const HINT_MS = 1000; // a sound ends before the wake phrase in it is heard
const HINT = "A command counts only just after a wake phrase, so say one first.";
const MOST_ROWS = 500;
const MOST_SECONDS = 1200;
const MOST_FILE_BYTES = 250e6;
const TAP = `registerProcessor("tap", class extends AudioWorkletProcessor {
  process([[samples]]) {
    if (samples) this.port.postMessage(samples);
    return true;
  }
});`;

const element = (id) => document.getElementById(id);
const tell = (text) => (element("status").textContent = text);
let stopMicrophone = null;
let recording = null;
let turn = 0; // of the newest request, so that a slow older one gives way
let counts;
let sentence = { words: [], slots: [] };
let lesson = null;
let hinting = null;
let [commandsOpen, soundWhileClosed] = [false, false];
const shownOf = new Map(); // the elements of each enrolled word

function textAt(address) {
  const bytes = new Uint8Array(engine.memory.buffer, address);
  return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
}

// Chinese and Japanese have no spaces, and a word of a number may have no text.
const transcript = (words) => words.filter(Boolean).join(" ").replace(/([\u3000-\u9fff]) | (?=[\u3000-\u9fff])/g, "$1");

const said = (word) => sentence.words.push(textAt(word));

function doubted(word, distance) {
  said(word);
  if (distance > (sentence.worst ?? 0)) Object.assign(sentence, { worst: distance, failed: textAt(word) });
}

const filled = (slot, value) => sentence.slots.push(`${textAt(slot)} = ${textAt(value)}`);

function heard(word, nearest, start, end, distance) {
  const { words, slots, failed } = sentence;
  sentence = { words: [], slots: [] };
  if (lesson) return;
  hint(false);
  const row = element("heard").insertRow(stopMicrophone ? 0 : -1);
  const name = document.createElement("bdi");
  name.textContent = textAt(word || nearest);
  row.className = word ? "accepted" : "rejected";
  row.insertCell().append(`${(start / 100).toFixed(2)} to ${(end / 100).toFixed(2)}`);
  row.insertCell().append(word ? "" : "rejected; nearest: ", name);
  const lines = [slots.join(", "), words.length && `“${transcript(words)}”`, failed && `failed at or beside “${failed}”`];
  for (const text of lines.filter(Boolean)) {
    row.cells[1].append(Object.assign(document.createElement("div"), { textContent: text, dir: "auto" }));
  }
  row.insertCell().append(distance);
  row.cells[1].className = "word";
  counts[row.className]++;
  if (element("heard").rows.length > MOST_ROWS) element("heard").deleteRow(-1);
}

function hint(wanted) {
  clearTimeout(hinting);
  hinting = null;
  element("hint").textContent = wanted && GATED && element("commands").children.length ? HINT : "";
}

function metered(peak, drops, cause, open) {
  commandsOpen = Boolean(open);
  if (drops !== counts.drops) {
    counts.drops = drops;
    counts.drop = ` The last sound that was dropped was ${DROP_CAUSES[cause]}.`;
    if (stopMicrophone) tell(`Listening.${counts.drop}`);
  }
  if (stopMicrophone) {
    const level = element("level");
    level.value = Math.max(20 * Math.log10((peak + 1) / 32768), level.value - 0.1);
    element("commands").classList.toggle("open", commandsOpen);
  }
}

function show({ name, wake, tapes }) {
  const [item, links] = [document.createElement("li"), linksTo(name, tapes)];
  item.append(Object.assign(document.createElement("bdi"), { textContent: name }));
  if (!WORDS.includes(name)) element(wake ? "wakes" : "commands").append(item);
  element("takes").append(links);
  shownOf.set(name, [item, links]);
}

function took() {
  if (lesson) return takeForLesson();
  if (commandsOpen) return;
  soundWhileClosed = true;
  if (stopMicrophone) hinting ??= setTimeout(() => hint(!commandsOpen), HINT_MS);
}

function takeForLesson() {
  const status = engine.enrol(nameAt, lesson.wake);
  if (!status) lesson.tapes.push(lesson.tape);
  lesson.tape = null;
  const left = TAKES - lesson.tapes.length;
  const verdict = status ? `Refused: ${REFUSALS[status]}.` : "Good.";
  element("teaching").textContent = left ? `${verdict} ${left} more.` : `“${lesson.name}” is enrolled.`;
  if (left) return;
  show(lesson);
  lesson = null;
}

const decoded = (text) => Uint8Array.from(atob(text), (each) => each.charCodeAt(0));
const imports = { env: { heard, said, doubted, filled, took, metered } };
const engine = (await WebAssembly.instantiate(decoded(MODULE), imports)).instance.exports;
const image = decoded(IMAGE);
const nameAt = PAGE_BYTES * engine.memory.grow(Math.ceil((NAME_BYTES + image.length + MEMORY_BYTES) / PAGE_BYTES));
const imageAt = nameAt + NAME_BYTES;
new Uint8Array(engine.memory.buffer).set(image, imageAt);
const samplesAt = engine.open_rom(imageAt, image.length, imageAt + image.length, MEMORY_BYTES);
const buffer = new Int16Array(engine.memory.buffer, samplesAt, BUFFER_SAMPLES);

function begin() {
  engine.start();
  engine.set_sensitivity(element("sensitivity").value);
  element("heard").replaceChildren();
  hint((soundWhileClosed = false));
  if (lesson) lesson.tape = null;
  counts = { accepted: 0, rejected: 0, drops: 0, drop: "" };
}

// The inverse of how Chromium decodes 16 bits, so that a file's own samples come back.
const toSample = (each) => Math.round(Math.max(-1, Math.min(1, each)) * (each > 0 ? 32767 : 32768));

function hear(floats, fromMicrophone) {
  const step = lesson ? LESSON_SAMPLES : BUFFER_SAMPLES;
  for (let at = 0; at < floats.length; at += step) {
    const part = new Int16Array(floats.subarray(at, at + step).map(toSample));
    buffer.set(part);
    if (lesson) {
      (lesson.tape ??= new Tape(fromMicrophone ? MICROPHONE_RATE : RATE)).add(part);
      engine.open_commands(); // so that a take that is one of them is refused
    }
    engine.hear(part.length, fromMicrophone);
  }
}

function hearRecording() {
  begin();
  hear(recording.samples, false);
  // A take counts only after a pause, which the recording may have been cut before.
  if (lesson) hear(new Float32Array(RATE / 2).fill(recording.samples.at(-1)), false);
  engine.flush();
  hint(soundWhileClosed && !counts.accepted);
  const shown = counts.accepted + counts.rejected > MOST_ROWS ? ` The first ${MOST_ROWS} are shown.` : "";
  tell(`${recording.name}: ${counts.accepted} accepted, ${counts.rejected} rejected.${shown}${counts.drop}`);
}

async function decode(file) {
  if (file.size > MOST_FILE_BYTES) throw new Error(`it has over ${MOST_FILE_BYTES / 1e6} MB`);
  const audio = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await file.arrayBuffer());
  if (audio.duration > MOST_SECONDS) throw new Error(`it lasts over ${MOST_SECONDS / 60} minutes`);
  const samples = new Float32Array(audio.length);
  for (let channel = 0; channel < audio.numberOfChannels; channel++) {
    audio.getChannelData(channel).forEach((each, at) => (samples[at] += each / audio.numberOfChannels));
  }
  return { name: file.name, samples };
}

async function openFile(file) {
  if (!file) return;
  stopMicrophone?.();
  const mine = ++turn;
  recording = null;
  begin();
  tell(`Reading ${file.name}`);
  try {
    const audio = await decode(file);
    if (mine !== turn) return;
    recording = audio;
    hearRecording();
  } catch (error) {
    if (mine === turn) tell(`${file.name} cannot be read as a recording: ${error.message}`);
  }
}

// Firefox joins a microphone only to a context of the device's own rate.
function toMicrophoneRate(rate) {
  let [last, place] = [0, 1];
  return (samples) => {
    const out = [];
    for (const sample of samples) {
      for (; place <= 1; place += rate / MICROPHONE_RATE) out.push(last + place * (sample - last));
      [last, place] = [sample, place - 1];
    }
    return Float32Array.from(out);
  };
}

async function openMicrophone() {
  const mine = ++turn;
  const unprocessed = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio: unprocessed });
  const context = new AudioContext();
  const resampled = toMicrophoneRate(context.sampleRate);
  let [watchdog, flowing] = [null, false];
  const expectAudio = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => {
      flowing = false;
      tell("No sound comes from the microphone. Is it muted?");
    }, PATIENCE_MS);
  };
  const release = () => {
    clearTimeout(watchdog);
    stream.getTracks().forEach((track) => track.stop());
    context.close();
  };
  try {
    await context.audioWorklet.addModule(`data:text/javascript,${encodeURIComponent(TAP)}`);
    if (mine !== turn) return release();
    const mono = { channelCount: 1, channelCountMode: "explicit", numberOfOutputs: 0 };
    const tap = new AudioWorkletNode(context, "tap", mono);
    context.createMediaStreamSource(stream).connect(tap);
    tap.port.onmessage = ({ data }) => {
      if (data.some(Boolean)) {
        if (!flowing) tell("Listening.");
        flowing = true;
        expectAudio();
      }
      hear(resampled(data), true);
    };
    stopMicrophone = () => {
      tap.port.onmessage = null;
      release();
      engine.flush();
      stopMicrophone = null;
      element("listen").textContent = "Listen";
      element("level").value = element("level").min;
      element("commands").classList.remove("open");
      tell("The microphone is off.");
    };
  } catch (error) {
    release();
    throw error;
  }
  stream.getTracks()[0].onended = () => stopMicrophone?.();
  recording = null;
  begin();
  element("listen").textContent = "Stop";
  tell("Waiting for sound.");
  expectAudio();
  context.resume();
}

element("listen").onclick = () => {
  if (stopMicrophone) return stopMicrophone();
  if (!isSecureContext) return tell("A browser gives the microphone only to a saved file or to https.");
  openMicrophone().catch((error) => tell(`The microphone did not open: ${error.message}`));
};
element("enrol").onclick = () => {
  const name = element("name").value.trim().normalize();
  if (!name) return (element("teaching").textContent = "Give it a name first.");
  if (lesson) engine.forget(nameAt);
  const place = new Uint8Array(engine.memory.buffer, nameAt, NAME_BYTES).fill(0);
  new TextEncoder().encodeInto(name, place.subarray(0, -1));
  engine.forget(nameAt);
  shownOf.get(name)?.forEach((each) => each.remove());
  lesson = { name, wake: element("wake").checked, tapes: [], tape: null };
  element("teaching").textContent = stopMicrophone ? "Say it now." : "Press Listen and say it, or drop a recording.";
};
element("file").onchange = ({ target }) => {
  openFile(target.files[0]);
  target.value = "";
};
element("sensitivity").oninput = ({ target }) => {
  element("shown").value = target.value;
  engine.set_sensitivity(target.value);
};
element("sensitivity").onchange = () => recording && hearRecording();
document.ondragover = document.ondragleave = document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.toggle("dragged", event.type === "dragover");
  if (event.type === "drop") openFile(event.dataTransfer.files[0]);
};
element("listen").disabled = element("file").disabled = false;
tell("");
