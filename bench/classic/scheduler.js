// The twin of scheduler.vp.
"use strict";

class Random {
  constructor(seed) {
    this.seed = seed;
  }

  below(limit) {
    this.seed = this.seed * 48271 % 2147483647;
    return this.seed % limit;
  }
}

class Queue {
  constructor() {
    this.first = null;
    this.last = null;
  }

  isEmpty() {
    return this.first === null;
  }

  put(item) {
    item.link = null;
    if (this.first === null) this.first = item;
    else this.last.link = item;
    this.last = item;
  }

  take() {
    const item = this.first;
    this.first = item.link;
    return item;
  }
}

class Parcel {
  constructor() {
    this.link = null;
    this.zone = 0;
    this.weight = 0;
  }
}

class Scheduler {
  constructor() {
    this.levels = [new Queue(), new Queue(), new Queue()];
    this.switches = 0;
  }

  wake(task) {
    if (!task.isReady) {
      task.isReady = true;
      this.levels[task.priority].put(task);
    }
  }

  nextTask() {
    for (const level of this.levels) {
      if (!level.isEmpty()) return level.take();
    }
    return null;
  }

  run() {
    for (let task = this.nextTask(); task !== null; task = this.nextTask()) {
      this.switches += 1;
      task.isReady = false;
      task.handle(task.inbox.take());
      if (!task.inbox.isEmpty()) this.wake(task);
    }
  }
}

class Task {
  constructor(scheduler, priority) {
    this.scheduler = scheduler;
    this.priority = priority;
    this.link = null;
    this.isReady = false;
    this.inbox = new Queue();
  }

  send(parcel) {
    this.inbox.put(parcel);
    this.scheduler.wake(this);
  }
}

class Intake extends Task {
  constructor(scheduler, orders) {
    super(scheduler, 2);
    this.orders = orders;
    this.random = new Random(5);
    this.target = null;
  }

  handle(parcel) {
    if (this.orders > 0) {
      this.orders -= 1;
      parcel.zone = this.random.below(4);
      parcel.weight = 1 + this.random.below(40);
      this.target.send(parcel);
    }
  }
}

class Scale extends Task {
  constructor(scheduler, target) {
    super(scheduler, 1);
    this.target = target;
    this.repacker = new Repacker(scheduler, this);
  }

  handle(parcel) {
    if (parcel.weight > 30) this.repacker.send(parcel);
    else this.target.send(parcel);
  }
}

class Repacker extends Task {
  constructor(scheduler, target) {
    super(scheduler, 2);
    this.target = target;
  }

  handle(parcel) {
    parcel.weight -= 6;
    this.target.send(parcel);
  }
}

class Sorter extends Task {
  constructor(scheduler, vans) {
    super(scheduler, 1);
    this.vans = vans;
  }

  handle(parcel) {
    this.vans[parcel.zone].send(parcel);
  }
}

class Van extends Task {
  constructor(scheduler, intake) {
    super(scheduler, 0);
    this.intake = intake;
    this.cargo = new Queue();
    this.load = 0;
    this.trips = 0;
  }

  handle(parcel) {
    this.cargo.put(parcel);
    this.load += parcel.weight;
    if (this.load > 100) {
      this.load = 0;
      this.trips += 1;
      while (!this.cargo.isEmpty()) this.intake.send(this.cargo.take());
    }
  }
}

function main() {
  const scale = Number(process.argv[2] ?? 160);
  const scheduler = new Scheduler();
  const intake = new Intake(scheduler, 2500 * scale);
  const vans = Array.from({ length: 4 }, () => new Van(scheduler, intake));
  intake.target = new Scale(scheduler, new Sorter(scheduler, vans));
  for (let count = 0; count < 500; count++) intake.send(new Parcel());
  scheduler.run();
  console.log(`switches ${scheduler.switches}`);
  for (const van of vans) console.log(`trips ${van.trips} load ${van.load}`);
}

main();
