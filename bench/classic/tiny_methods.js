// The twin of tiny_methods.vp.
"use strict";

class Counter {
  constructor() {
    this.count = 0;
  }

  value() {
    return this.count;
  }

  add(amount) {
    this.count += amount;
    return this;
  }

  tick() {
    return this.add(1);
  }
}

class WrappingCounter extends Counter {
  constructor(period) {
    super();
    this.period = period;
  }

  tick() {
    super.tick();
    if (this.value() >= this.period) this.add(-this.period);
    return this;
  }

  atStart() {
    return this.value() === 0;
  }
}

class Latch {
  constructor() {
    this.state = false;
  }

  isOpen() {
    return this.state;
  }

  flip() {
    this.state = !this.isOpen();
  }
}

class Turnstile {
  constructor(fare) {
    this.latch = new Latch();
    this.coins = new WrappingCounter(fare);
    this.passed = new Counter();
    this.refused = new Counter();
  }

  pay() {
    if (this.coins.tick().atStart() && !this.latch.isOpen()) this.latch.flip();
  }

  push() {
    if (this.latch.isOpen()) {
      this.latch.flip();
      this.passed.tick();
    } else {
      this.refused.tick();
    }
  }
}

function main() {
  const scale = Number(process.argv[2] ?? 80);
  const gates = Array.from({ length: 8 }, (_, index) => new Turnstile(index + 2));
  const rhythm = new WrappingCounter(3);
  for (let step = 0; step < 5000 * scale; step++) {
    const rush = rhythm.tick().atStart();
    for (const gate of gates) {
      gate.pay();
      if (rush) gate.push();
    }
  }
  for (const gate of gates) console.log(`passed ${gate.passed.value()} refused ${gate.refused.value()}`);
}

main();
