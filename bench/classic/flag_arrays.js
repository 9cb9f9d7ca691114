// The twin of flag_arrays.vp.
"use strict";

function twinPrimes(limit) {
  const isPrime = new Array(limit + 1).fill(true);
  let twins = 0;
  for (let number = 2; number <= limit; number++) {
    if (isPrime[number]) {
      if (number > 4 && isPrime[number - 2]) twins += 1;
      for (let multiple = number * 2; multiple <= limit; multiple += number) isPrime[multiple] = false;
    }
  }
  return twins;
}

function countSet(flags) {
  let count = 0;
  for (const flag of flags) {
    if (flag) count += 1;
  }
  return count;
}

function openLockers(count) {
  const isOpen = new Array(count).fill(false);
  for (let stride = 1; stride <= count; stride++) {
    for (let locker = stride - 1; locker < count; locker += stride) isOpen[locker] = !isOpen[locker];
  }
  return countSet(isOpen);
}

function liveCells(width, generations) {
  let cells = new Array(width).fill(false);
  let spare = new Array(width).fill(false);
  cells[width >> 1] = true;
  for (let generation = 0; generation < generations; generation++) {
    for (let index = 1; index < width - 1; index++) {
      spare[index] = cells[index - 1] !== (cells[index] || cells[index + 1]);
    }
    [cells, spare] = [spare, cells];
  }
  return countSet(cells);
}

function main() {
  const scale = Number(process.argv[2] ?? 200);
  let twins = 0, lockers = 0, cells = 0;
  for (let turn = 0; turn < scale; turn++) {
    twins += twinPrimes(50000 + turn % 100 * 10);
    lockers += openLockers(8000 + turn % 100 * 10);
    cells += liveCells(200 + turn % 50, 300);
  }
  console.log(`twins ${twins} lockers ${lockers} cells ${cells}`);
}

main();
