import os from 'node:os';

/** Each names a module in this directory whose `runBenchmark` returns the measurements. */
const BENCHMARKS = ['label', 'thread', 'memory', 'workspace', 'webhooks', 'large-inputs', 'dashboard', 'load'];

const selected = process.argv.slice(2);
const unknownName = selected.find((name) => !BENCHMARKS.includes(name));
if (unknownName) {
  console.error(`There is no benchmark "${unknownName}". Choose from: ${BENCHMARKS.join(', ')}.`);
  process.exit(2);
}

console.log(`${os.cpus()[0].model}, ${os.availableParallelism()} cores, Node ${process.versions.node}`);
for (const name of selected.length > 0 ? selected : BENCHMARKS) {
  console.log(`\n${name}`);
  for (const { measure, value, unit } of await (await import(`./${name}.js`)).runBenchmark()) {
    const formatted = value.toLocaleString('en', { maximumFractionDigits: value < 1 ? 2 : value < 100 ? 1 : 0 });
    console.log(`  ${measure.padEnd(70)} ${formatted.padStart(9)} ${unit}`.trimEnd());
  }
}
