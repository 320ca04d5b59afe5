//! Runs one test in every cloud.

/// Makes a module of tests out of each function that takes a `Cloud`, with one test for each.
macro_rules! in_every_cloud {
    ($($test:ident),+) => {$(
        mod $test {
            use crate::support::clouds::Cloud;

            #[test]
            fn on_gcs() {
                super::$test(Cloud::Gcs);
            }

            #[test]
            #[ignore = "needs moto"]
            fn on_s3() {
                super::$test(Cloud::S3);
            }

            #[test]
            #[ignore = "needs MinIO"]
            fn on_minio() {
                super::$test(Cloud::Minio);
            }

            #[test]
            #[ignore = "needs Azurite"]
            fn on_azure() {
                super::$test(Cloud::Azure);
            }
        }
    )+};
}
pub(crate) use in_every_cloud;
