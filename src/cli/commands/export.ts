export function addExportCommand(): void {}
