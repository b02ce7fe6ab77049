resource "aws_sqs_queue" "emails" {
  name                       = "${local.prefix}-emails"
  visibility_timeout_seconds = 60
  message_retention_seconds  = 345600
  tags                       = local.tags
}
