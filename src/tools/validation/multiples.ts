/** In decimal, as the numbers were written: in binary, 19.99 is no multiple of 0.01. */
export function isMultiple(value: number, step: number): boolean {
  return Number.isFinite(value) && Number.isFinite(step) && step !== 0 && scaled(value) % scaled(step) === 0n;
}

/** No number has more than 340 decimal places. */
function scaled(value: number): bigint {
  const [mantissa = '', exponent] = value.toExponential().split('e');
  const [whole, fraction = ''] = mantissa.split('.');
  return BigInt(whole + fraction) * 10n ** BigInt(340 + Number(exponent) - fraction.length);
}
