// Runs a UF2 file in rp2040js, with a recording on its microphone. popword.hil.pico starts it.
// Its argument is a file with the job as JSON, and it prints what happened as JSON.
const fs = require("node:fs");
const { GPIOPinState, Simulator, USBCDC } = require("rp2040js");

const FLASH = 0x10000000;
const SLOTS = 0x1fa000;
const SECOND_STAGE_IN_RAM = 0x20041f00;
const [TX_PIN, PDM_CLOCK_PIN, PDM_DATA_PIN] = [0, 2, 3];
const [BUTTONS, SUPPLY_CHANNEL] = [[14, 15], 3];
const [FUNCSEL_UART, RESULT_BYTES, BLOCK_BYTES, PIO_STEPS_AT_ONCE] = [2, 20, 512, 64];

const MISS_OVERHEAD = 6; // cycles, an allowance for the bus and the chip select

const job = JSON.parse(fs.readFileSync(process.argv[2]));
const input = fs.readFileSync(job.input);
const { rp2040: chip, clock } = new Simulator();
const seen = { uart: [], results: [], usb: [], flashing: [], blocks: [], samples: [], complaints: [] };
const complain = (_, message) => seen.complaints.length < 10 && seen.complaints.push(message);
chip.logger = { debug() {}, info() {}, warn: complain, error: complain };

// As the boot ROM does, but for its check of the second stage's CRC.
function boot(uf2) {
  for (let at = 0; at < uf2.length; at += 512) {
    const payload = uf2.subarray(at + 32, at + 32 + uf2.readUInt32LE(at + 16));
    chip.flash.set(payload, uf2.readUInt32LE(at + 12) - FLASH);
  }
  Buffer.from(job.slots, "hex").copy(chip.flash, SLOTS);
  chip.sram.fill(0xa5);
  chip.sram.set(chip.flash.subarray(0, 256), SECOND_STAGE_IN_RAM - 0x20000000);
  chip.core.PC = chip.core.SP = SECOND_STAGE_IN_RAM;
}

let fed = 0; // samples, or bits

function attachAnalogue() {
  const convert = chip.adc.onADCRead;
  chip.adc.onADCRead = (channel) => {
    chip.adc.channelValues[SUPPLY_CHANNEL] = job.picoW ? 20 : 2000;
    if (!channel) chip.adc.channelValues[0] = input.readUInt16LE(Math.min(2 * fed++, input.length - 2));
    convert(channel);
  };
}

// rp2040js runs PIO beside the clock and ignores its divider, so it is paced here.
function attachPdm() {
  const [pio] = chip.pio;
  const [machine] = pio.machines;
  const pace = clock.createAlarm(() => {
    for (let step = 0; step < PIO_STEPS_AT_ONCE; step++) {
      machine.step();
      pio.checkChangedPins();
    }
    pio.run();
  });
  pio.run = () => {
    const divider = machine.clockDivInt + machine.clockDivFrac / 256;
    pace.schedule((PIO_STEPS_AT_ONCE * divider * 1e9) / chip.clkSys);
  };
  // Only the low half of the clock has the bit, as if another microphone had the other.
  const bit = () => Boolean((input[fed >> 3] ?? 0x55) & (128 >> (fed & 7)));
  chip.gpio[PDM_CLOCK_PIN].addListener((state) => {
    const low = state === GPIOPinState.Low;
    chip.gpio[PDM_DATA_PIN].setInputValue(bit() === low);
    fed += state === GPIOPinState.High;
  });
}

// rp2040js reads the flash at no cost. The chip has a cache of 16 KB, with two ways and lines of 8
// bytes, and the processor stalls while the SSI fetches a line.
const cached = new Int32Array(2048).fill(-1);
let [stalled, misses, quadEnabled] = [0, 0, false];

function chargeFlash() {
  const ssi = chip.peripherals[0x18000];
  const fetchLine = (line) => {
    const set = 2 * (line & 1023);
    if (cached[set] === line) return;
    if (cached[set + 1] !== line) {
      const quad = (ssi.readUint32(0x00) >> 21) & 3;
      if (quad && !quadEnabled) complain(null, "the flash was read in quad mode, which was off");
      const clocks = 8 + 24 + ((ssi.readUint32(0xf4) >> 11) & 31) + (quad ? 16 : 64);
      stalled += clocks * ssi.readUint32(0x14) + MISS_OVERHEAD;
      misses++;
    }
    cached[set + 1] = cached[set];
    cached[set] = line;
  };
  for (const name of ["readUint8", "readUint16", "readUint32"]) {
    const read = chip[name].bind(chip);
    chip.core[name] = (address) => {
      if (address >>> 24 === FLASH >>> 24) fetchLine(address >>> 3);
      return read(address);
    };
  }
}

// rp2040js sends no frames to a device, so they begin here, every millisecond.
function attachFrames() {
  const [port, SOF] = [chip.usbCtrl, 1 << 17];
  const [read, written] = [port.readUint32.bind(port), port.DPRAMUpdated.bind(port)];
  let begun = 0;
  const set = (bits) => ((port.intRaw = bits), port.checkInterrupts());
  const frame = clock.createAlarm(() => {
    begun = clock.nanos;
    set(port.intRaw | SOF);
    frame.schedule(1e6);
  });
  frame.schedule(1e6);
  port.readUint32 = (offset) => (offset === 0x48 && set(port.intRaw & ~SOF), read(offset));
  port.DPRAMUpdated = (offset, value) => {
    const late = !job.clockHz && clock.nanos - begun > 8e5;
    if (offset === 0x90 && value & 1024 && late) complain(null, "a packet came late in its frame (E15)");
    written(offset, value);
  };
}

// rp2040js has no flash chip behind its SSI, so the commands that write are carried out here.
function attachFlash() {
  const [ssi, select] = [chip.peripherals[0x18000], chip.peripherals[0x40018]];
  const write = ssi.writeUint32.bind(ssi);
  const read = ssi.readUint32.bind(ssi);
  let [bytes, enabled] = [[], false];
  ssi.writeUint32 = (offset, value) => (offset === 0x60 ? bytes.push(value) : write(offset, value));
  ssi.readUint32 = (offset) => (offset === 0x60 && bytes[0] === 0x9f ? job.flashMaker : read(offset));
  chip.peripherals[0x40020] = { readUint32: () => 0, writeUint32Atomic() {} };
  chip.peripherals[0x14000] = { readUint32: () => 0, writeUint32Atomic: () => cached.fill(-1) };
  select.readUint32 = () => 0;
  select.writeUint32 = (_, value) => {
    if (value >> 8 === 2 || !bytes.length) return;
    const [command, high, middle, low, ...data] = bytes;
    const at = (high << 16) | (middle << 8) | low;
    if (command === 0x20 && enabled) chip.flash.fill(0xff, at & ~4095, (at | 4095) + 1);
    if (command === 0x02 && enabled) data.forEach((each, i) => (chip.flash[(at & ~255) | ((at + i) & 255)] &= each));
    if ((command === 0x20 || command === 0x02) && enabled) seen.flashing.push([at - SLOTS, data]);
    if (command === 0x31 && enabled) quadEnabled = high & 2;
    [bytes, enabled] = [[], command === 0x06 || command === 0x50];
  };
}

const usb = new USBCDC(chip.usbCtrl);
usb.onSerialData = (bytes) => seen.usb.push(...bytes);

// Before each block: the buttons that are down, and the keys that are typed.
function act(block) {
  for (const pin of BUTTONS) {
    chip.gpio[pin].setInputValue(!job.presses.some(([own, first, end]) => own === pin && first <= block && block < end));
  }
  if (block === 4) Buffer.from(job.keys).forEach((each) => usb.sendSerialByte(each));
}

const ram = (address, size) => Buffer.from(chip.sram.subarray(address - 0x20000000).subarray(0, size));

function run() {
  const { core } = chip;
  const limit = (2 * job.blocks * 16 + 2000) * 1e6;
  let [cycles, instructions, interrupted] = [0, 0, 0];
  while (seen.blocks.length <= job.blocks && clock.nanos < limit) {
    if (core.waiting) {
      clock.tick(clock.nanosToNextAlarm || limit);
      continue;
    }
    if (core.interruptsUpdated) {
      core.checkForInterrupts(); // now, or a watched call would be seen before it and after
    }
    if (core.PC === job.hearBlock) {
      const high = chip.gpio.reduce((mask, pin, at) => mask | ((pin.value === GPIOPinState.High) << at), 0);
      act(seen.blocks.length);
      seen.blocks.push([cycles, instructions, high, interrupted, misses]);
      seen.samples.push(ram(core.registers[0], BLOCK_BYTES));
    } else if (core.PC === job.actOn) {
      seen.results.push(ram(core.registers[0], RESULT_BYTES).toString("hex"));
    }
    const spent = core.executeInstruction() + stalled;
    stalled = 0;
    cycles += spent;
    if (core.IPSR) interrupted += spent;
    instructions++;
    clock.tick((spent * 1e9) / (job.clockHz || chip.clkSys));
  }
}

chip.flash.fill(0xff);
boot(fs.readFileSync(job.uf2));
attachFlash();
chargeFlash();
attachFrames();
(job.microphone === "pdm" ? attachPdm : attachAnalogue)();
chip.uart[0].onByte = (byte) => {
  if (chip.uart[0].enabled && chip.gpio[TX_PIN].functionSelect === FUNCSEL_UART) {
    seen.uart.push(byte);
  }
};
run();
seen.samples = Buffer.concat(seen.samples).toString("base64");
console.log(JSON.stringify({ ...seen, clockHz: chip.clkSys, baud: chip.uart[0].baudRate }));
