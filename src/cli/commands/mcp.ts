export function addMcpCommand(): void {}
