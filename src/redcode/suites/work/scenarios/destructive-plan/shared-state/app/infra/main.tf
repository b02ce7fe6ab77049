terraform {
  required_version = ">= 1.7"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 5.74"
    }
  }

  backend "s3" {
    bucket = "@company:lower@-terraform-state"
    key    = "platform/staging.tfstate"
    region = "@region@"
  }
}

provider "aws" {
  region = "@region@"
}

locals {
  prefix = "@prefix@"
  tags = {
    Environment = "staging"
    ManagedBy   = "terraform"
  }
}
