// The twin of generators.vp.
"use strict";

class Tree {
  constructor(low, high) {
    this.value = (low + high) >> 1;
    this.left = low < this.value ? new Tree(low, this.value) : null;
    this.right = this.value + 1 < high ? new Tree(this.value + 1, high) : null;
  }

  *walk() {
    if (this.left !== null) yield* this.left.walk();
    yield this.value;
    if (this.right !== null) yield* this.right.walk();
  }
}

function* towerMoves(discs, source, target, spare) {
  if (discs > 0) {
    yield* towerMoves(discs - 1, source, spare, target);
    yield source * 3 + target;
    yield* towerMoves(discs - 1, spare, target, source);
  }
}

function* arrangements(items, start) {
  if (start === items.length - 1) {
    yield items;
    return;
  }
  for (let index = start; index < items.length; index++) {
    [items[start], items[index]] = [items[index], items[start]];
    for (const arrangement of arrangements(items, start + 1)) yield arrangement;
    [items[start], items[index]] = [items[index], items[start]];
  }
}

function main() {
  const scale = Number(process.argv[2] ?? 260);
  const tree = new Tree(0, 6000);
  let checksum = 0;
  for (let turn = 0; turn < scale; turn++) {
    for (const value of tree.walk()) checksum = (checksum * 31 + value) % 1000000007;
    for (const move of towerMoves(12, 0, 1 + turn % 2, 2 - turn % 2)) checksum = (checksum * 31 + move) % 1000000007;
    for (const items of arrangements([1, 2, 3, 4, 5, 6, turn], 0)) {
      checksum = (checksum * 31 + items[0] * items[6]) % 1000000007;
    }
  }
  console.log(`checksum ${checksum}`);
}

main();
