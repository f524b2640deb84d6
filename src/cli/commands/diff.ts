export function addDiffCommand(): void {}
