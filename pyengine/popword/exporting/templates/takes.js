// The audio of enrolled takes, as files that this page and `popword enroll` both read.
const TAKE_SECONDS = 4;

class Tape {
  blocks = [];
  length = 0;

  constructor(rate) {
    this.rate = rate;
  }

  add(samples) {
    this.blocks.push(samples);
    this.length += samples.length;
    while (this.length > TAKE_SECONDS * this.rate) this.length -= this.blocks.shift().length;
  }

  toWav() {
    const bytes = 2 * this.length;
    const [monoPcm, sixteenBits] = [0x10001, 0x100002];
    const format = Uint32Array.of(16, monoPcm, this.rate, 2 * this.rate, sixteenBits);
    const header = ["RIFF", Uint32Array.of(36 + bytes), "WAVEfmt ", format, "data", Uint32Array.of(bytes)];
    return new Blob([...header, ...this.blocks], { type: "audio/wav" });
  }
}

function linksTo(name, tapes) {
  const line = document.createElement("p");
  const links = tapes.map((tape, at) => {
    const file = `${name} ${at + 1}.wav`;
    const href = URL.createObjectURL(tape.toWav());
    return Object.assign(document.createElement("a"), { href, download: file, textContent: file, dir: "auto" });
  });
  line.append("Save its takes: ", ...links);
  return line;
}
