// Spends its time in code that the JIT has compiled.
function hotWork(rounds) {
  let x = 0;
  for (let i = 0; i < rounds; i++) x = (Math.imul(x, 1664525) + i) | 0;
  return x;
}

for (let i = 0; i < 200; i++) hotWork(1e6);
