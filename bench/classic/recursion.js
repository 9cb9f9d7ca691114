// The twin of recursion.vp.
"use strict";

function stairways(steps) {
  if (steps < 3) return steps < 2 ? 1 : 2;
  return stairways(steps - 1) + stairways(steps - 2) + stairways(steps - 3);
}

function partitions(total, largest) {
  if (total === 0) return 1;
  if (total < 0 || largest === 0) return 0;
  return partitions(total - largest, largest) + partitions(total, largest - 1);
}

function firstWins(stones) {
  if (stones <= 0) return false;
  return secondLoses(stones - 1) || secondLoses(stones - 3) || secondLoses(stones - 4);
}

function secondLoses(stones) {
  return stones >= 0 && !firstWins(stones);
}

function survivor(people, stride) {
  if (people === 1) return 0;
  return (survivor(people - 1, stride) + stride) % people;
}

function main() {
  const scale = Number(process.argv[2] ?? 180);
  let ways = 0, splits = 0, wins = 0, seats = 0;
  for (let turn = 0; turn < scale; turn++) {
    ways += stairways(17 + turn % 4);
    splits += partitions(22 + turn % 5, 12);
    if (firstWins(21 + turn % 7)) wins += 1;
    for (let stride = 2; stride < 42; stride++) seats += survivor(700 + turn % 100, stride);
  }
  console.log(`stairways ${ways} partitions ${splits}`);
  console.log(`wins ${wins} seats ${seats}`);
}

main();
