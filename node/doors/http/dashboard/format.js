// How quantities are spelt.

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @type {(number: number) => string} */
export const count = (number) => Math.round(number).toLocaleString("en");

/** @type {(number: number, thing: string) => string} */
export const counted = (number, thing) => `${count(number)} ${thing}${number === 1 ? "" : "s"}`;

/** @type {(share: number) => string} */
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** Rounded down, so that 100% is the end. @type {(share: number) => string} */
export const progress = (share) => `${Math.floor(100 * share)}%`;

/** @type {(amount: number, units: string[]) => string} */
function scaled(amount, [unit, ...larger]) {
  return amount >= 999.5 && larger.length > 0
    ? scaled(amount / 1000, larger)
    : threeDigits.format(amount) + unit;
}

/** @type {(number: number) => string} */
export const compact = (number) => scaled(number, ["", "k", "M"]);

/** @type {(size: number) => string} */
export const bytes = (size) => scaled(size, [" B", " KB", " MB", " GB", " TB"]);

/** @type {(seconds: number) => string} */
export const latency = (seconds) => (seconds > 0 ? scaled(seconds * 1e6, [" µs", " ms", " s"]) : "–");

/** @type {(seconds: number) => string} */
export function countdown(seconds) {
  const whole = Math.ceil(seconds);
  return whole < 60 ? `${whole}s` : `${Math.floor(whole / 60)}m ${whole % 60}s`;
}

/** @type {(numbers: number[]) => number} */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
