/** A PNG of one pixel, in base64. */
export const png = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

export const imageOf = (bytes = png) => ({ image: { format: 'png' as const, source: { bytes } } });

/** The same PNG, with zeros after its end. */
export const pngOfSize = (size: number) => Buffer.concat([Buffer.from(png, 'base64')], size).toString('base64');
