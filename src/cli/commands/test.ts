export function addTestCommand(): void {}
