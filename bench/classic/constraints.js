// The twin of constraints.vp.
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

class Variable {
  constructor(solver, low, high) {
    this.solver = solver;
    this.low = low;
    this.high = high;
    this.constraints = [];
  }

  narrow(low, high) {
    if (low <= this.low && high >= this.high) return true;
    this.solver.trail.push(new Change(this));
    this.low = Math.max(this.low, low);
    this.high = Math.min(this.high, high);
    for (const constraint of this.constraints) this.solver.schedule(constraint);
    return this.low <= this.high;
  }
}

class Change {
  constructor(variable) {
    this.variable = variable;
    this.low = variable.low;
    this.high = variable.high;
  }

  undo() {
    this.variable.low = this.low;
    this.variable.high = this.high;
  }
}

class Constraint {
  constructor(first, second, gap) {
    this.first = first;
    this.second = second;
    this.gap = gap;
    this.isPending = false;
    first.constraints.push(this);
    second.constraints.push(this);
  }

  order(early, late) {
    return late.narrow(early.low + this.gap, late.high) && early.narrow(early.low, late.high - this.gap);
  }
}

class Before extends Constraint {
  enforce() {
    return this.order(this.first, this.second);
  }
}

class Near extends Constraint {
  enforce() {
    return this.pull(this.first, this.second) && this.pull(this.second, this.first);
  }

  pull(anchor, other) {
    return other.narrow(anchor.low - this.gap, anchor.high + this.gap);
  }
}

class Apart extends Constraint {
  enforce() {
    if (this.first.low + this.gap > this.second.high) return this.order(this.second, this.first);
    if (this.second.low + this.gap > this.first.high) return this.order(this.first, this.second);
    return true;
  }
}

class Solver {
  constructor() {
    this.pending = [];
    this.trail = [];
    this.steps = 0;
  }

  schedule(constraint) {
    if (!constraint.isPending) {
      constraint.isPending = true;
      this.pending.push(constraint);
    }
  }

  propagate() {
    let consistent = true;
    while (this.pending.length > 0) {
      const constraint = this.pending.pop();
      constraint.isPending = false;
      this.steps += 1;
      consistent = consistent && constraint.enforce();
    }
    return consistent;
  }

  choose(variable, value) {
    const mark = this.trail.length;
    variable.narrow(value, value);
    if (this.propagate()) return true;
    while (this.trail.length > mark) this.trail.pop().undo();
    return false;
  }
}

function buildProject(solver, random) {
  const jobs = Array.from({ length: 80 }, () => new Variable(solver, 0, 600));
  for (let index = 8; index < 80; index++) {
    const job = jobs[index];
    solver.schedule(new Before(jobs[index - 4 - random.below(5)], job, 5 + random.below(20)));
    solver.schedule(new Apart(jobs[index - 1 - random.below(3)], job, 2 + random.below(10)));
    if (index % 2 === 0) solver.schedule(new Near(jobs[index - 1], job, 60 + random.below(40)));
  }
  return jobs;
}

function main() {
  const scale = Number(process.argv[2] ?? 140);
  const random = new Random(23);
  let steps = 0, rejected = 0, checksum = 0;
  for (let turn = 0; turn < 5 * scale; turn++) {
    const solver = new Solver();
    const jobs = buildProject(solver, random);
    if (!solver.propagate()) continue;
    for (let choice = 0; choice < 160; choice++) {
      const job = jobs[random.below(80)];
      if (!solver.choose(job, job.low + random.below(job.high - job.low + 1))) rejected += 1;
    }
    for (const job of jobs) checksum = (checksum * 31 + job.low) % 1000000007;
    steps += solver.steps;
  }
  console.log(`steps ${steps} rejected ${rejected} checksum ${checksum}`);
}

main();
