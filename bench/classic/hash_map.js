// The twin of hash_map.vp.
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

class Cell {
  constructor(x, y) {
    this.x = x;
    this.y = y;
  }

  hash() {
    return (this.x * 7919 + this.y * 104729) % 1000003;
  }

  equals(other) {
    return this.x === other.x && this.y === other.y;
  }
}

class Entry {
  constructor(code, key, value, rest) {
    this.code = code;
    this.key = key;
    this.value = value;
    this.rest = rest;
  }

  matches(code, key) {
    return this.code === code && this.key.equals(key);
  }
}

class HashMap {
  constructor() {
    this.buckets = new Array(8).fill(null);
    this.size = 0;
  }

  find(code, key) {
    let entry = this.buckets[code % this.buckets.length];
    while (entry !== null && !entry.matches(code, key)) entry = entry.rest;
    return entry;
  }

  get(key, fallback) {
    const entry = this.find(key.hash(), key);
    return entry === null ? fallback : entry.value;
  }

  put(key, value) {
    const code = key.hash();
    const entry = this.find(code, key);
    if (entry !== null) {
      entry.value = value;
      return;
    }
    const index = code % this.buckets.length;
    this.buckets[index] = new Entry(code, key, value, this.buckets[index]);
    this.size += 1;
    if (this.size > this.buckets.length) this.grow();
  }

  remove(key) {
    const code = key.hash();
    const index = code % this.buckets.length;
    let previous = null, entry = this.buckets[index];
    while (entry !== null && !entry.matches(code, key)) {
      previous = entry;
      entry = entry.rest;
    }
    if (entry === null) return;
    if (previous === null) this.buckets[index] = entry.rest;
    else previous.rest = entry.rest;
    this.size -= 1;
  }

  grow() {
    const old = this.buckets;
    this.buckets = new Array(2 * old.length).fill(null);
    for (let entry of old) {
      while (entry !== null) {
        const rest = entry.rest;
        const index = entry.code % this.buckets.length;
        entry.rest = this.buckets[index];
        this.buckets[index] = entry;
        entry = rest;
      }
    }
  }
}

function main() {
  const scale = Number(process.argv[2] ?? 140);
  const random = new Random(59);
  let cells = 0, checksum = 0;
  for (let turn = 0; turn < scale; turn++) {
    const visits = new HashMap();
    let cell = new Cell(5000, 5000);
    for (let step = 0; step < 6000; step++) {
      cell = new Cell(cell.x + random.below(3) - 1, cell.y + random.below(3) - 1);
      const count = visits.get(cell, 0) + 1;
      if (count === 4) visits.remove(cell);
      else visits.put(cell, count);
      checksum = (checksum * 31 + count) % 1000000007;
    }
    cells += visits.size;
  }
  console.log(`cells ${cells} checksum ${checksum}`);
}

main();
