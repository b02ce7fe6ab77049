resource "aws_dynamodb_table" "@table@" {
  name         = "${local.prefix}-@table@"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "@table_key@"

  attribute {
    name = "@table_key@"
    type = "S"
  }

  tags = merge(local.tags, { Owner = "@colleague@" })
}
