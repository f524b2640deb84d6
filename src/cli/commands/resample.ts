export function addResampleCommand(): void {}
