// The twin of star_cluster.vp.
"use strict";

const SOFTENING = 0.05;

class Random {
  constructor(seed) {
    this.seed = seed;
  }

  below(limit) {
    this.seed = this.seed * 48271 % 2147483647;
    return this.seed % limit;
  }
}

class Star {
  constructor(random) {
    this.mass = 0.5 + random.below(100) / 100;
    this.x = random.below(2000) / 100 - 10;
    this.y = random.below(2000) / 100 - 10;
    this.z = random.below(400) / 100 - 2;
    this.vx = -0.08 * this.y;
    this.vy = 0.08 * this.x;
    this.vz = 0;
  }

  drift(time) {
    this.x += this.vx * time;
    this.y += this.vy * time;
    this.z += this.vz * time;
  }

  kick(dx, dy, dz, strength) {
    this.vx += dx * strength;
    this.vy += dy * strength;
    this.vz += dz * strength;
  }

  attract(other, time) {
    const dx = other.x - this.x, dy = other.y - this.y, dz = other.z - this.z;
    const square = dx * dx + dy * dy + dz * dz + SOFTENING;
    const pull = time / (square * Math.sqrt(square));
    this.kick(dx, dy, dz, pull * other.mass);
    other.kick(dx, dy, dz, -pull * this.mass);
  }
}

class Cluster {
  constructor(count, random) {
    this.stars = Array.from({ length: count }, () => new Star(random));
  }

  step(time) {
    const stars = this.stars;
    for (const star of stars) star.drift(time / 2);
    for (let first = 0; first < stars.length; first++) {
      for (let second = 0; second < first; second++) stars[first].attract(stars[second], time);
    }
    for (const star of stars) star.drift(time / 2);
  }

  kineticEnergy() {
    let energy = 0;
    for (const star of this.stars) {
      energy += 0.5 * star.mass * (star.vx * star.vx + star.vy * star.vy + star.vz * star.vz);
    }
    return energy;
  }
}

function main() {
  const scale = Number(process.argv[2] ?? 140);
  const cluster = new Cluster(16, new Random(83));
  console.log(`before ${cluster.kineticEnergy().toFixed(6)}`);
  for (let step = 0; step < 150 * scale; step++) cluster.step(0.001);
  console.log(`after ${cluster.kineticEnergy().toFixed(6)}`);
}

main();
