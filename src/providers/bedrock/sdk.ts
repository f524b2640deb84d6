/** The entry of bedrock.js, the bundle that holds the AWS SDK. */
export { AwsClient } from './aws/client';
