//! What live units' modules refer to outside their own states.
