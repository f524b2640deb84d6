/** The entry of bedrock.js. It is small, and the SDK behind it loads a piece at a time. */
import type { AwsClient } from './client';

export async function newAwsClient(): Promise<AwsClient> {
  return new (await import('./client')).AwsClient();
}
